// SPDX-License-Identifier: GPL-2.0-or-later
// Uses the page in the frame as a reader would, and writes down what shows, a line for each step.
"use strict";

/**
 * @param {Document} page
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function all(page, selector) {
	return Array.from(page.querySelectorAll(selector));
}

/**
 * @param {Document} page
 * @returns {string} the names in the hierarchy that can be seen
 */
function visibleRows(page) {
	return all(page, ".node .function")
		.filter(name => /** @type {any} */ (name).checkVisibility())
		.map(name => (name.textContent || "").replace(/^(\[\.\]|0x\w+) /, ""))
		.join(" | ");
}

/**
 * @param {Document} page
 * @param {string} query
 * @returns {string}
 */
function search(page, query) {
	const input = /** @type {HTMLInputElement} */ (all(page, "#search")[0]);

	input.value = query;
	input.dispatchEvent(new Event("input"));
	return `${visibleRows(page)} (${all(page, "#matches")[0].textContent})`;
}

/**
 * @param {Document} page
 * @returns {Generator<string>}
 */
function* steps(page) {
	yield `titles: ${all(page, "h3").map(title => title.textContent).join(" | ")}`;
	yield `scripts: ${page.scripts.length}, images: ${page.images.length}`;
	yield `fields: ${all(page, ".field").map(field => field.getAttribute("x")).join(" ")}`;
	yield `matrix: ${all(page, "#finding-1 .matrix td[class]").map(cell => cell.textContent)}`;
	yield `at first: ${visibleRows(page)}`;
	all(page, "#fold")[0].click();
	yield `folded: ${visibleRows(page)}`;
	all(page, "#tree > details > summary")[1].click();
	yield `second unfolded: ${visibleRows(page)}`;
	yield `search for a writer: ${search(page, "<SCRIPT>")}`;
	yield `search for data: ${search(page, "tickets")}`;
	yield `search in vain: ${search(page, "nothing")}`;
	yield `search cleared: ${search(page, "")}`;
	for (const details of page.querySelectorAll("details"))
		details.open = true;
	yield `fits: ${page.documentElement.scrollWidth <= page.documentElement.clientWidth}`;
}

window.addEventListener("load", () => {
	const log = all(document, "pre")[0];

	for (const line of steps(window.frames[0].document))
		log.append(`step ${line}\n`);
});
