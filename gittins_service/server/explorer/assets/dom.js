// Making elements. Strings always become text nodes, so nothing typed is ever read as markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Each cell learns its column's heading, which a phone shows in place of the table's head. */
export function fillTable(table, rows) {
  const headings = [...table.tHead.rows[0].cells];
  const cell = (content, column) =>
    column === 0
      ? html("th", { scope: "row" }, content)
      : html(
          "td",
          { "data-heading": headings[column].textContent, class: headings[column].className },
          content,
        );
  table.tBodies[0].replaceChildren(...rows.map((row) => html("tr", {}, ...row.map(cell))));
}
