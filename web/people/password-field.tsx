import type { ReactNode } from 'react';
import { MIN_PASSWORD_LENGTH } from '../../domain/people/people';
import { TextField } from '../forms/fields';

interface Props {
  name?: string;
  label: string;
  isNew?: boolean;
  autoFocus?: boolean;
}

export function PasswordField({ name = 'password', isNew, ...props }: Props): ReactNode {
  return (
    <TextField
      name={name}
      type="password"
      required
      autoComplete={isNew ? 'new-password' : 'current-password'}
      hint={isNew && `At least ${MIN_PASSWORD_LENGTH} characters.`}
      {...props}
    />
  );
}
