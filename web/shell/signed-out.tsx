import type { ReactNode } from 'react';
import type { FieldValues } from 'react-hook-form';
import type { SignIn } from '../../domain/people/session';
import { api } from '../data/api';
import { Form, FormError, SubmitButton } from '../forms/form';
import { PageTitle } from '../ui/page';
import logo from './logo.svg';

export async function signIn(given: SignIn, destination?: string): Promise<null> {
  await api.call('POST /session', given);
  return openApp(destination);
}

/** Replaces the entry in the tab's history, which may hold a link's ticket. */
export function openApp(destination = '/today'): null {
  location.replace(location.origin + destination);
  return null;
}

/** The frame of the pages for someone who is not signed in. */
export function SignedOutPage({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="grid min-h-dvh place-items-center bg-sunken p-4">
      <PageTitle>{title.replace(' to Runtree', '')}</PageTitle>
      <div className="w-full max-w-sm space-y-4 card p-7 shadow-sm">
        <img src={logo} alt="" className="size-9" />
        <h1 className="text-lg font-semibold tracking-tight wrap-anywhere">{title}</h1>
        {children}
      </div>
    </main>
  );
}

interface FormProps<Values> {
  initial: Values;
  submit: (values: Values) => Promise<unknown>;
  action: string;
  /** Below the button of a provider of single sign-on. */
  isSecondChoice?: boolean;
  children: ReactNode;
}

export function SignedOutForm<Values extends FieldValues>({
  action,
  isSecondChoice,
  children,
  ...form
}: FormProps<Values>): ReactNode {
  return (
    <Form {...form} className="space-y-4">
      {children}
      <FormError />
      <SubmitButton tone={isSecondChoice ? 'plain' : 'primary'} className="w-full">
        {action}
      </SubmitButton>
    </Form>
  );
}
