/** A schema of the OpenAPI document, so that the type checker notices when the API changes. */
type Api<Name extends keyof Schemas> = Schemas[Name];
type Schemas = import("./node_modules/.cache/api.d.ts").components["schemas"];

interface VNode {
  tag: string;
  props: Record<string, unknown>;
  children: (VNode | string)[];
}
type Child = VNode | string | number | false | null | undefined | Child[];

interface Route {
  /** What follows the screen's name in the path. */
  id: string;
  query: string;
  /** Aborted when the user goes elsewhere. */
  signal: AbortSignal;
}

interface View {
  title: string;
  draw(): Child;
  refresh?(): Promise<unknown>;
}

/** A selection. Only the key can be bytes that are not text. */
interface Filters {
  fields: Record<string, string>;
  key?: Uint8Array;
}

interface JSON {
  rawJSON?(text: string): unknown;
}
