import type { Scenario } from "../lab.ts";
import { compare, type Tally } from "../turn/compare.ts";
import { arreio } from "../turn/contenders.ts";
import { cpuRatio, streamedTargets } from "../turn/scenarios.ts";
import { PEERS, peerVersions } from "./index.ts";
import { installPeers } from "./install.ts";

/** The standard turn, for everyone. */
export const peers: Scenario = async (lab, options) => {
  await installPeers();
  const { report, tallies } = await compare(lab, options, [
    (...place) => arreio(...place, options),
    (...place) => arreio(...place, { background: true }),
    ...PEERS.map(({ start }) => start),
  ]);
  const [baseline, streamed, background, ...theirs] = tallies;
  const ofBestPeer = (ours: Tally) => Math.max(...theirs.map((peer) => cpuRatio(ours, peer)));
  const versions = Object.entries(peerVersions()).map((peer) => peer.join(" "));
  return {
    ...report,
    title: `${report.title} With ${versions.join(", ")}.`,
    targets: [
      ...streamedTargets(streamed, baseline),
      { name: "CPU as a multiple of the best peer's", measured: ofBestPeer(streamed), atMost: 1 / 3 },
      { name: "the same, for a background run,", measured: ofBestPeer(background as Tally), atMost: 1 },
    ],
  };
};
