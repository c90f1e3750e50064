import { addCopyButtons } from "./copy";
import { searchAsTyped } from "./search";
import { showProgress } from "./tallies";

showProgress();
addCopyButtons();
const search = document.querySelector<HTMLFormElement>("form.search");
if (search) searchAsTyped(search);
