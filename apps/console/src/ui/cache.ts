import { ArreioError } from "@arreio/client";
import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";

const MAX_RETRIES = 1;

export const isSignedOut = (error: unknown) => error instanceof ArreioError && error.status === 401;
export const isMissing = (error: unknown) => error instanceof ArreioError && error.status === 404;

const mayPass = (error: unknown) => error instanceof ArreioError && (error.status === 0 || error.status >= 500);

export function createCache(signOut: (reason: Error) => void): QueryClient {
  const onError = (error: Error) => isSignedOut(error) && signOut(error);
  return new QueryClient({
    queryCache: new QueryCache({ onError }),
    mutationCache: new MutationCache({ onError }),
    defaultOptions: {
      queries: { networkMode: "always", retry: (failures, error) => failures < MAX_RETRIES && mayPass(error) },
      // Or a decision that was made offline would be sent hours later, unseen.
      mutations: { networkMode: "always" },
    },
  });
}
