import { Box } from "@mantine/core";
import logo from "./logo.svg";

export function Brand({ component = "span" }: { component?: "span" | "h1" }) {
  return (
    <Box component={component} m={0} fw={650} fz="lg" display="flex" style={{ alignItems: "center", gap: 8 }}>
      <img src={logo} alt="" width={28} height={28} />
      Arreio
    </Box>
  );
}
