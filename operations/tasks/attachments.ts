import * as attachments from '../../store/attachments';
import { passThrough } from '../pass-through';

export const uploadAttachment = passThrough(attachments.insertAttachment);
export const getAttachment = passThrough(attachments.readAttachment);
export const getAttachmentContent = passThrough(attachments.readAttachmentFile);
export const listAttachments = passThrough(attachments.selectAttachments);
