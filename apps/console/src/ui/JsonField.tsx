import { Textarea, type TextareaProps } from "@mantine/core";

/** Read it with `Fields.json`. */
export function JsonField({ value, ...rest }: Omit<TextareaProps, "value"> & { value: object }) {
  return (
    <Textarea
      {...rest}
      defaultValue={JSON.stringify(value, null, 2)}
      classNames={{ input: "mono" }}
      rows={3}
      resize="vertical"
      spellCheck={false}
    />
  );
}
