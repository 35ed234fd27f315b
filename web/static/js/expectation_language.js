// JSON with comments for CodeMirror, with the keys of the published schema as completions.
import { autocompletion, HighlightStyle, StreamLanguage, syntaxHighlighting, tags } from "../vendor/codemirror.js";

const language = StreamLanguage.define({
  startState: () => ({ inComment: false, depth: 0 }),
  token(stream, state) {
    if (state.inComment || stream.match("/*")) {
      state.inComment = !stream.match(/^.*?\*\//);
      if (state.inComment) stream.skipToEnd();
      return "comment";
    }
    if (stream.match(/^(\/\/|#).*/)) return "comment";
    if (stream.match(/^"(\\.|[^"\\])*"?/)) return stream.match(/^\s*:/, false) ? "propertyName" : "string";
    if (stream.match(/^(-?\d[\d.eE+-]*|true|false|null)/)) return "literal";
    const character = stream.next() ?? "";
    if ("[{".includes(character)) state.depth++;
    if ("]}".includes(character)) state.depth--;
    return null;
  },
  indent: (state, after, { unit }) => Math.max(0, state.depth - (/^[\]}]/.test(after) ? 1 : 0)) * unit,
  languageData: { commentTokens: { line: "//" }, closeBrackets: { brackets: ["[", "{", '"'] } },
});

const colours = HighlightStyle.define([
  { tag: tags.propertyName, class: "tok-name" },
  { tag: tags.string, class: "tok-string" },
  { tag: tags.literal, class: "tok-literal" },
  { tag: tags.comment, class: "tok-comment" },
]);

/** @param {string} schemaURL @returns {Promise<{label: string, info?: string}[]>} */
async function knownKeys(schemaURL) {
  try {
    const { $defs } = await (await fetch(schemaURL)).json();
    return Object.entries(Object.assign({}, ...["flow", "step", "declaration", "jsonCheck"].map((name) => $defs[name].properties))).map(([label, property]) => ({
      label,
      info: property.description ?? $defs[label]?.description,
    }));
  } catch {
    return [];
  }
}

/** @param {string} schemaURL */
export function expectationsLanguage(schemaURL) {
  const keys = knownKeys(schemaURL);
  return [
    language,
    syntaxHighlighting(colours),
    autocompletion({
      icons: false,
      override: [
        async (context) => {
          const typed = context.matchBefore(/(^|[{,])\s*"?\w*$/);
          if (!typed || (!context.explicit && !/"\w+$/.test(typed.text))) return null;
          const quoted = typed.text.includes('"');
          const options = (await keys).map((key) => ({ ...key, apply: quoted ? key.label : `"${key.label}": ` }));
          return { from: context.matchBefore(/\w*/)?.from ?? context.pos, options, validFor: /^\w*$/ };
        },
      ],
    }),
  ];
}
