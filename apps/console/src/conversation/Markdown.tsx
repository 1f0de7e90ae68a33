import { Anchor, Typography } from "@mantine/core";
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { t } from "../i18n/t.ts";
import "./conversation.css";

/** Anything else could run code, or lead into the console itself. */
const OUTSIDE = /^(https?:\/\/|mailto:)/i;

/** A link whose text is not its address also says where it leads. */
export function OutsideLink({ href = "", children }: { href?: string; children?: ReactNode }) {
  if (!OUTSIDE.test(href) || !URL.canParse(href)) return children;
  const { host } = new URL(href);
  return (
    <>
      <Anchor href={href} title={href} target="_blank" rel="noopener noreferrer" underline="always">
        {children}
      </Anchor>
      {host && children !== href && ` (${host})`}
    </>
  );
}

/** A reply's headings are not the page's. */
const Heading = ({ children }: { children?: ReactNode }) => (
  <p>
    <b>{children}</b>
  </p>
);

const COMPONENTS: Components = {
  a: OutsideLink,
  // Loading it would tell its host whatever the model put in its address.
  img: ({ src, alt }) => <OutsideLink href={src}>{`[${t("Image")}${alt ? `: ${alt}` : ""}]`}</OutsideLink>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((level) => [`h${level}`, Heading])),
};

/** Beyond this, text is shown as it is: parsing it at each delta would stall the page. */
const MAX_PARSED_CHARS = 50_000;

/** HTML in it is shown as text. */
export const Markdown = memo(({ text }: { text: string }) =>
  text.length > MAX_PARSED_CHARS ? (
    <div className="said">{text}</div>
  ) : (
    <Typography className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </Typography>
  ),
);
