// What an agent says with the `runtree` command, and how it is spoken to.

export interface Asked {
  text: string;
  choices: string[];
  /** What is taken if nobody answers in time. */
  default: string | null;
}

export const MAX_ASKED_LENGTH = 4000;
export const MAX_CHOICES = 10;
export const MAX_CHOICE_LENGTH = 200;

/** Begins whatever Runtree adds to a conversation while the agent works. */
export const MESSAGE_HEADING = 'Message from Runtree:';
