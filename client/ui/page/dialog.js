// A modal dialog that goes through the steps of one action.

import { byId, h, update } from "./dom.js";

export class Dialog {
  constructor() {
    this.element = h("dialog", { "aria-labelledby": "dialog-title" });
    this.element.addEventListener("close", () => {
      this.element.remove();
      if (document.activeElement === document.body) byId("view").focus({ preventScroll: true });
    });
    document.body.append(this.element);
    this.element.showModal();
  }

  /** False once the operator has backed out, by a button or with Escape. */
  get isOpen() {
    return this.element.open;
  }

  close() {
    this.element.close();
  }

  /** @param {string} title @param {string} text */
  showProgress(title, text) {
    update(this.element,
      h("h2", { id: "dialog-title" }, title),
      h("p", { "data-key": "progress" }, text),
      h("div", { class: "buttons", "data-key": "progress" },
        h("button", { onclick: () => this.close() }, "Stop")));
  }

  /**
   * Focus starts on the way out, so that a stray Enter changes nothing.
   * @param {string} title
   * @param {Child} content
   * @param {HTMLButtonElement} confirm
   * @returns {Promise<boolean>} whether `confirm` was pressed
   */
  ask(title, content, confirm) {
    const back = h("button", { onclick: () => this.close() }, "Go back");
    this.element.replaceChildren(h("h2", { id: "dialog-title" }, title), h("div", {}, content),
      h("div", { class: "buttons" }, back, confirm));
    back.focus();
    return new Promise((resolve) => {
      if (!this.isOpen) resolve(false);
      // The second click of a double click was aimed at what was here before.
      confirm.onclick = (event) => event.detail < 2 && resolve(true);
      this.element.addEventListener("close", () => resolve(false));
    });
  }
}
