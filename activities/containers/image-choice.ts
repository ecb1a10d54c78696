import { chooseImageAndSetup, type ImageAndSetup } from '../../domain/sandbox/language';
import { imageTag } from './image';
import { npmRegistry } from './image-registry';

/** `setting` is the project's: null to detect, `node`, `full`, or any other image's name. The result names a tag. */
export function chooseImage(setting: string | null, files: string[]): ImageAndSetup {
  const chosen = chooseImageAndSetup(setting, files, npmRegistry());
  return { ...chosen, image: imageTag(chosen.image) };
}
