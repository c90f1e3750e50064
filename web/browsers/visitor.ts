import { expect } from "@playwright/test";
import { Key, type WebDriver, WebElement } from "selenium-webdriver";
import { enabledElement, scriptFor, shownTexts } from "./page";

const often = { intervals: [30] };

/**
 * One browser, as its user works it. A selector is CSS, in which `>>>` enters a shadow root,
 * and it matches only what is shown. Each method first waits for what it needs.
 */
export class Visitor {
  /** Uncaught errors, failed loads and policy violations. Each look at a page collects its new ones. */
  readonly pageErrors: string[] = [];

  constructor(readonly driver: WebDriver) {}

  async #look<Answer>(query: (...args: string[]) => unknown, ...args: string[]): Promise<Answer> {
    const [errors, answer] = await this.driver.executeScript<[string[], Answer]>(scriptFor(query), ...args);
    this.pageErrors.push(...errors);
    return answer;
  }

  texts(selector: string): Promise<string[]> {
    return this.#look(shownTexts, selector);
  }

  /** Waits until the texts of all that matches, taken together, hold this. */
  async sees(selector: string, text: string | RegExp): Promise<void> {
    const read = async () => (await this.texts(selector)).join("\n");
    await expect.poll(read, { message: selector, ...often }).toMatch(text);
  }

  /** For after a click that leaves the page, since a look at a page that is unloading gets no answer. */
  async arrives(url: string | RegExp): Promise<void> {
    await expect.poll(() => this.driver.getCurrentUrl(), often).toMatch(url);
  }

  async counts(selector: string, count: number): Promise<void> {
    await expect.poll(() => this.texts(selector), { message: selector, ...often }).toHaveLength(count);
  }

  /** The first match that is enabled, and whose label or text is `name` if that is given. */
  async find(selector: string, name: string | RegExp = /^/): Promise<WebElement> {
    const pattern = typeof name === "string" ? `^${name.replace(/[^\w\s]/g, "\\$&")}$` : name.source;
    let found: unknown;
    const look = async () => {
      found = await this.#look(enabledElement, selector, pattern);
      return found;
    };
    await expect.poll(look, { message: `${selector} named ${name}`, ...often }).toEqual(expect.any(WebElement));
    return found as WebElement;
  }

  async click(selector: string, name?: string | RegExp): Promise<void> {
    await (await this.find(selector, name)).click();
  }

  /** `within` is a selector, which may end in `>>>`. */
  button(name: string | RegExp, within = ""): Promise<void> {
    return this.click(`${within} button`, name);
  }

  /** Clicks into a field, and presses a key for each character. */
  async type(selector: string, keys: string): Promise<void> {
    const field = await this.find(selector);
    // WebKit's driver takes a textarea in a shadow root to be covered by its host, and refuses a plain click().
    await this.driver.executeScript('arguments[0].scrollIntoView({ block: "nearest" })', field);
    await this.driver.actions().move({ origin: field, duration: 0 }).click().perform();
    await this.press(keys);
  }

  press(keys: string): Promise<void> {
    return this.driver.actions().sendKeys(keys).perform();
  }

  /** Presses a letter with Control. */
  control(letter: string): Promise<void> {
    return this.driver.actions().keyDown(Key.CONTROL).sendKeys(letter).keyUp(Key.CONTROL).perform();
  }

  /** Pastes into a box that it adds to the page, since plain http has no API to read the clipboard with. */
  async pasted(): Promise<string> {
    const box = await this.driver.executeScript<WebElement>(() => {
      const box = document.body.appendChild(document.createElement("textarea"));
      Object.assign(box.style, { position: "fixed", inset: "0", zIndex: "1000" });
      return box;
    });
    await box.click();
    await this.control("v");
    await expect.poll(() => box.getProperty("value"), { message: "the clipboard", ...often }).not.toBe("");
    return this.driver.executeScript("arguments[0].remove(); return arguments[0].value;", box);
  }
}
