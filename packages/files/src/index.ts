import { type Capability, systemClock } from "@arreio/runtime";
import { extractSection, settingsSection } from "./config.ts";
import { extract } from "./extract.ts";
import { personalData } from "./personal-data.ts";
import { readFile } from "./read.ts";
import { whyNoRoom } from "./room.ts";
import { routes } from "./routes.ts";
import { addFile, contentOf, findAttachments } from "./table.ts";

export const files: Capability = {
  routes,
  sections: [settingsSection, extractSection],
  personalData,
  files: {
    find: (tenant, user, ids) => tenant.transaction((tx) => findAttachments(tx, user, ids)),
    read: (tenant, id, signal) => readFile({ tenant, signal }, id),
    content: async (tx, user, id) => ((await findAttachments(tx, user, [id])).length ? contentOf(tx, id) : undefined),
    async add(tenant, tx, user, file) {
      const error = await whyNoRoom(tenant, tx, user, file.content.length);
      if (error) return { error };
      const id = systemClock.newId();
      await addFile(tx, id, user, file);
      return { id };
    },
    async attachment(turn, { id }) {
      const found = await readFile(turn, id);
      if (!found) return { error: "It has been deleted." };
      return "text" in found ? extract(turn, found) : found;
    },
  },
};
