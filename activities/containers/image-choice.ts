import { chooseStack, type Stack } from '../../domain/sandbox/language';
import { imageTag } from './image';
import { npmRegistry } from './image-registry';

/** `setting` is the project's: null to detect, `node`, `full`, or any other image's name. The result names a tag. */
export function chooseImage(setting: string | null, files: string[]): Stack<string> {
  const stack = chooseStack(setting, files, npmRegistry());
  return { ...stack, image: imageTag(stack.image) };
}
