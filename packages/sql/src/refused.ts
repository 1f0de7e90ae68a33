/** A call that was not run. Its message is for the model, and says what to do instead. */
export class Refused extends Error {}
