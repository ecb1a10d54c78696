/** The default setup prints this, and then the folder, when it goes on after an install that failed. */
export const INSTALL_FAILED = 'The dependencies could not be installed in';
