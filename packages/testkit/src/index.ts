export * from "./database-server.ts";
export * from "./model-server.ts";
export * from "./retrieval-server.ts";
export * from "./script.ts";
export * from "./target.ts";
export * from "./transcriber.ts";
export * from "./until.ts";
export * from "./whatsapp-server.ts";
