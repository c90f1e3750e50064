import { Sql } from "../stage/Sql";
import type { Lesson } from "./model";

export function Setup({ lesson }: { lesson: Lesson }) {
  if (!lesson.setup) return null;
  return (
    <details class="setup">
      <summary>Setup</summary>
      <Sql sql={lesson.setup} />
    </details>
  );
}
