import { useState } from "preact/hooks";
import { addCopyButtons } from "../course/copy";
import { Sql } from "../stage/Sql";
import { takeOver } from "../ui/element";
import { type Columns, columnsOf, keyOf, parseColumns, parseKey, queryFor, Refusal } from "./convert";
import { Libraries } from "./Libraries";

type Fields = Record<"key" | keyof Columns, string>;

interface Form {
  fields: Fields;
  /** Set if the fields agree; otherwise `refusal` says what is wrong with `edited`. */
  columns?: Columns;
  refusal?: string;
  edited: keyof Fields;
}

/** Fills in the side that was not edited, or empties it so that no stale answer stands. */
function convert(typed: Fields, edited: keyof Fields): Form {
  try {
    if (edited !== "key") {
      const columns = parseColumns(typed);
      return { fields: { ...typed, key: keyOf(columns).join(", ") }, columns, edited };
    }
    const columns = columnsOf(parseKey(typed.key));
    const { classid, objid, objsubid } = columns;
    return { fields: { ...typed, classid: `${classid}`, objid: `${objid}`, objsubid: `${objsubid}` }, columns, edited };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const emptied = edited === "key" ? { classid: "", objid: "", objsubid: "" } : { key: "" };
    return { fields: { ...typed, ...emptied }, refusal: error.message, edited };
  }
}

function Converter() {
  const [form, setForm] = useState(() => convert({ key: "-42", classid: "", objid: "", objsubid: "" }, "key"));
  const { fields, columns, refusal } = form;
  const field = (name: keyof Fields, label: string = name) => (
    <label>
      {label}
      <input
        value={fields[name]}
        inputMode={name === "key" ? "text" : "numeric"}
        autocomplete="off"
        spellcheck={false}
        aria-describedby={name === form.edited ? "conversion" : undefined}
        onInput={(event) => setForm(convert({ ...fields, [name]: event.currentTarget.value }, name))}
      />
    </label>
  );
  return (
    <>
      <div class="converter panel">
        <fieldset>
          <legend class="cap">In your code</legend>
          {field("key", "Key, or a pair such as 7, 42")}
        </fieldset>
        <fieldset>
          <legend class="cap">In pg_locks</legend>
          {field("classid")}
          {field("objid")}
          {field("objsubid")}
        </fieldset>
        <p id="conversion" role="status" class={refusal && "fault"}>
          {columns ? (
            <>
              <code>pg_advisory_lock({keyOf(columns).join(", ")})</code> shows as classid {`${columns.classid}`}, objid{" "}
              {`${columns.objid}`}, objsubid {`${columns.objsubid}`}.
            </>
          ) : (
            refusal
          )}
        </p>
        <Libraries lockKey={columns && keyOf(columns)} />
      </div>
      <div class="prose reading" hidden={!columns}>
        <h2>Who holds this key, and who waits</h2>
        <div class="listing" id="this-key">
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
          <pre tabIndex={0}>{columns && <Sql sql={queryFor(columns)} />}</pre>
        </div>
      </div>
    </>
  );
}

const box = document.getElementById("converter");
if (box) takeOver(box, <Converter />);
addCopyButtons();
