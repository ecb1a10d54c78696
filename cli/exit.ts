export const EXIT = { failed: 1, error: 2, cancelled: 3, detached: 130, readerLeft: 141 };
