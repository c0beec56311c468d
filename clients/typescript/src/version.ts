/** The version of this package. A test keeps it equal to the server's. */
export const VERSION = "0.1.1";
