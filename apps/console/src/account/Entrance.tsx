import { Center, Loader } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { type QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { t } from "../i18n/t.ts";
import { Shell } from "../shell/Shell.tsx";
import { createCache, isSignedOut } from "../ui/cache.ts";
import { Failure } from "../ui/states.tsx";
import { type Account, AccountContext, identify } from "./account.ts";
import { type Credential, forget, keep, keepDraftsOf, recall, signOuts } from "./credential.ts";
import { SignIn } from "./SignIn.tsx";

type Result = { of: Credential; account?: Account; cache?: QueryClient; failure?: Error };

/** Shows the console to whoever is signed in. Each credential has a cache of its own, so no tenant's data stays over. */
export function Entrance() {
  const [credential, setCredential] = useState(recall);
  const [refusal, setRefusal] = useState<Error>();
  const [result, setResult] = useState<Result>();
  useWindowEvent("hashchange", () => location.hash.includes("key=") && setCredential(recall()));

  useEffect(() => {
    if (!credential) return;
    let isCurrent = true;
    function signOut(reason?: Error) {
      if (!isCurrent) return;
      forget();
      if (!reason) keepDraftsOf(undefined);
      setRefusal(reason);
      setCredential(undefined);
    }
    signOuts.onmessage = () => signOut();
    function signOutEverywhere() {
      signOuts.postMessage(null);
      signOut();
    }
    const enter = (tenant: string) => {
      keep({ ...credential, tenant });
      setCredential({ ...credential, tenant });
    };
    const settle = (rest: Omit<Result, "of">) => isCurrent && setResult({ of: credential, ...rest });
    identify(credential).then(
      (identity) => {
        const { isOperator, me } = identity;
        if (isCurrent) keepDraftsOf(JSON.stringify(isOperator || [me?.tenant, me?.user]));
        settle({ account: { ...identity, enter, signOut: signOutEverywhere }, cache: createCache(signOut) });
      },
      (failure) => (isSignedOut(failure) || !failure.problem ? signOut(failure) : settle({ failure })),
    );
    return () => {
      isCurrent = false;
    };
  }, [credential]);

  if (!credential) return <SignIn refusal={refusal} onSignedIn={setCredential} />;
  const { account, cache, failure } = result?.of === credential ? result : {};
  if (account && cache) {
    return (
      <AccountContext value={account}>
        <QueryClientProvider client={cache}>
          <Shell />
        </QueryClientProvider>
      </AccountContext>
    );
  }
  if (failure && "status" in failure && failure.status === 403)
    return <SignIn refusal={failure} onSignedIn={setCredential} />;
  return (
    <Center component="main" h="100dvh" p="md">
      {failure ? (
        <Failure error={failure} retry={() => setCredential({ ...credential })} />
      ) : (
        <Loader role="status" aria-label={t("Loading")} />
      )}
    </Center>
  );
}
