// What site.js and plot.js, which are plain scripts, give to the modules.
declare function byId(id: "find" | "from" | "to" | "from-field" | "to-field"): HTMLInputElement;
declare function byId(id: string): HTMLElement;
declare function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag, properties: Partial<HTMLElementTagNameMap[Tag]>, ...children: (Node | string)[]): HTMLElementTagNameMap[Tag];
declare function fetchJSON<Content>(url: string | URL, options?: RequestInit): Promise<Content>;
declare function fold(text: string): string;
declare function swatch(colour: string): HTMLElement;
declare class Plot {
  constructor(frame: HTMLElement, config: import("../assets/modules/values.js").Config, format: import("../assets/modules/format.js").Format);
  chart?: { ctx: CanvasRenderingContext2D };
  draw(lines: import("../assets/modules/values.js").Line[], times: number[], log: boolean): void;
}
