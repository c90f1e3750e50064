import { type Classroom, type Person, test } from "./classroom";
import { expect } from "./harness";
import { searched } from "./searches";

const tally = (person: Person) => person.page.locator(".tally-bars b [aria-hidden]");

const resultsOf = async (trainer: Person, { url }: Classroom) =>
  (await trainer.page.request.get(`${url}/results.csv`)).text();

test.describe("the tour", () => {
  test.use({ serveArgs: "" });

  test("a what-if settles no poll", async ({ classroom }) => {
    const trainer = await classroom.open();
    const projector = await classroom.projector(trainer);
    const ada = await classroom.join("Ada");
    await trainer.lead("Follow", "One deploy at a time");
    await trainer.step(2);
    await ada.vote("It waits");
    await trainer.button("What if B had gone first?").click();
    await trainer.settle(1);
    await trainer.step();
    await expect(ada.rows).toHaveCount(2);
    await expect(ada.page.getByText(/^Off script/)).toBeVisible();
    await expect(ada.page.getByRole("radio")).toHaveCount(0);
    await trainer.step();
    expect(await resultsOf(trainer, classroom)).not.toContain("Ada,vote,");

    await trainer.button("Return to the lesson").click();
    await trainer.settle(2);
    await expect(ada.choice("It waits")).toBeChecked();
    await trainer.step();
    await expect(ada.dock).toContainText("You were rightIt waits");
    await expect(projector.page.locator("[data-true]")).toContainText("It waits");
    expect(await resultsOf(trainer, classroom)).toContain("It waits,yes");
  });
});

test("an order and a pair close no poll, and the trainer can ask one again", async ({ classroom }) => {
  const trainer = await classroom.open();
  const ada = await classroom.join("Ada");
  await trainer.lead("Follow", "Two questions");
  await (await searched(trainer)).getByRole("slider").first().press("Enter");
  await expect(ada.rows).toHaveCount(4);
  await trainer.button("Return to the lesson").click();
  await trainer.settle(0);
  await trainer.button("Pair up").click();
  await expect(ada.whereabouts).toHaveText("Waiting for a partner");
  await trainer.step(2);
  await trainer.button("Bring everyone here").click();
  await trainer.button("Back").click();
  await trainer.button("Return to this poll").click();
  await ada.vote("Yes");

  await trainer.run("A", "SELECT 'a hint'");
  await expect(trainer.dock).toContainText("Off script, this step will not close the poll.");
  await trainer.button("Return to this poll").click();
  await trainer.settle(1);
  await trainer.step();
  await expect(tally(ada)).toHaveText(["1", "0"]);

  await trainer.button("Reopen this poll").click();
  await trainer.settle(1);
  await ada.vote("No");
  await trainer.step();
  await expect(tally(ada)).toHaveText(["0", "1"]);
  expect(await resultsOf(trainer, classroom)).toContain("Ada,vote,polls,Does B get the key?,No,yes");
});

test("a fork has the whole story and keeps its guess, and an order that is watched is no progress", async ({
  classroom,
}) => {
  const trainer = await classroom.open();
  const ada = await classroom.join("Ada", { width: 1440, height: 900 });
  await trainer.lead("Follow", "Two questions");
  await ada.button("Fork a copy").click();
  await expect(ada.whereabouts).toHaveText("In your own copy");
  await ada.step();
  await ada.choice("Yes").check();
  await ada.step();
  await ada.page.reload();
  await expect(ada.dock).toContainText("Not this timeNoYou guessed “Yes”. A has it.");
  await expect(ada.story).toContainText("FIRST ANSWER");

  await trainer.button("Practise").click();
  await expect(ada.whereabouts).toHaveText("Practising alone");
  await ada.step();
  await (await searched(ada)).getByRole("slider").first().press("Enter");
  await expect(ada.rows).toHaveCount(4);
  await ada.button("Raise hand").click();
  await expect(await trainer.boardRow("Ada")).toContainText("Hand raised Step 1 of 4");
  expect(await resultsOf(trainer, classroom)).toContain("Ada,lesson,polls,,,no,1,4");
});
