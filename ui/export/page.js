// SPDX-License-Identifier: GPL-2.0-or-later
// Search and folding for the function hierarchy. Without this script the page still folds by hand.
"use strict";

/**
 * @param {Element} node a reader, a writer or a line
 * @returns {HTMLElement[]}
 */
function childrenOf(node) {
	return Array.from(node.querySelectorAll(":scope > .node"));
}

/**
 * Shows the rows that match, unfolds those above them, and keeps those below within reach.
 * @param {HTMLElement} node
 * @param {string} query in lower case; empty to show all
 * @param {boolean} belowMatch
 * @returns {number} how many rows match, from this one down
 */
function filter(node, query, belowMatch) {
	const name = node.querySelector(".function");
	const text = (name && name.textContent) || "";
	const matches = query !== "" && text.toLowerCase().includes(query);
	let below = 0;

	for (const child of childrenOf(node))
		below += filter(child, query, belowMatch || matches);
	node.classList.toggle("match", matches);
	node.hidden = query !== "" && !matches && !belowMatch && below === 0;
	if (node instanceof HTMLDetailsElement)
		node.open = below > 0;
	return below + Number(matches);
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {HTMLElement} tree */
function addTools(tree) {
	const search = /** @type {HTMLInputElement} */ (byId("search"));

	search.addEventListener("input", () => {
		const query = search.value.trim().toLowerCase();
		const count = childrenOf(tree).reduce((sum, node) => sum + filter(node, query, false), 0);

		byId("matches").textContent = query && `${count} ${count === 1 ? "match" : "matches"}`;
	});
	for (const id of ["fold", "unfold"]) {
		byId(id).addEventListener("click", () => {
			for (const node of tree.querySelectorAll("details"))
				node.open = id === "unfold";
		});
	}
	byId("tools").hidden = false;
}

/** A link to a finding unfolds it. */
function openTarget() {
	const target = document.getElementById(location.hash.slice(1));

	if (target instanceof HTMLDetailsElement)
		target.open = true;
}

if (document.getElementById("tree"))
	addTools(byId("tree"));
window.addEventListener("hashchange", openTarget);
openTarget();
