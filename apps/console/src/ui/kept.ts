import { useSessionStorage } from "@mantine/hooks";

/** State that outlasts a reload, but not the tab. It is there from the first render. */
export function useKept<Value>(key: string, defaultValue: Value) {
  return useSessionStorage({ key, defaultValue, getInitialValueInEffect: false });
}
