/** The metadata of sessions that were opened here, by which they are found again and told from customers' own. */
export const FROM_CONSOLE = { source: "console" };
