import { useState } from "preact/hooks";
import type { Lesson, Variant } from "../generated/lesson";
import { sentence } from "../run/words";
import { Sql } from "../stage/Sql";
import { Banner } from "../ui/Banner";

interface Props {
  lesson: Lesson;
  /** That of the run, from 1. */
  variant?: number;
}

/** Says why a scenario does not run live. */
export function UnmetNote({ lesson: { unmet, recording } }: Props) {
  const [isRead, setRead] = useState(false);
  if (!unmet || isRead) return null;
  const instead = recording ? "This run was recorded elsewhere. It cannot run here" : "This scenario is skipped here";
  return <Banner tone="calm" text={sentence(`${instead}: ${unmet}`)} onDismiss={recording && (() => setRead(true))} />;
}

export function Setup({ lesson, variant }: Props) {
  return (
    <>
      {lesson.servers && <p class="setup minor servers-to-come">{lesson.servers}</p>}
      {lesson.setup && (
        <details class="setup minor">
          <summary>Setup</summary>
          {lesson.has_dump && (
            <p>
              Of a dump, the owners, grants, settings and unused extensions that this server cannot have are passed
              over. <code>lockstep verify</code> lists them.
            </p>
          )}
          <Sql sql={lesson.setup} />
        </details>
      )}
      <VariantNote lesson={lesson} variant={variant} />
    </>
  );
}

/** Above a run that has other data than the setup's. The variant's steps are in the timeline. */
export function VariantNote({ lesson, variant = 0 }: Props) {
  const used = lesson.challenge?.variants?.[variant - 1];
  return used ? <VariantData variant={{ ...used, steps: [] }} /> : null;
}

export function VariantData({ variant: { name, setup, steps } }: { variant: Variant }) {
  return (
    <div class="variant minor">
      <p>
        With other data: <b>{name}</b>
      </p>
      {setup && <Sql sql={setup} />}
      {steps.map(({ session, sql }) => (
        <Sql sql={`${session}> ${sql}`} />
      ))}
    </div>
  );
}
