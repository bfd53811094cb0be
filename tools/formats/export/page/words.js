// Numbers and names as people read them.

/** @type {[string, number][]} */
const TIME_UNITS = [["h", 3600e9], ["min", 60e9], ["s", 1e9], ["ms", 1e6], ["µs", 1e3], ["ns", 1]];
/** @type {[string, number][]} */
const BYTE_UNITS = [["TB", 1e12], ["GB", 1e9], ["MB", 1e6], ["kB", 1e3]];
const THOUSANDS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/**
 * @param {number} value
 * @param {string} unit "ns" for time, or "bytes"; anything else is a count.
 * @returns {string}
 */
export function amount(value, unit) {
  if (unit === "bytes" && value < 999.5) return `${THOUSANDS.format(value)} B`;
  if ((unit !== "ns" && unit !== "bytes") || value === 0) return THOUSANDS.format(value);
  const usable = unit === "bytes" ? BYTE_UNITS : TIME_UNITS.slice(value < 1000e9 ? 2 : 0);
  const [name, size] = usable.find(([, length]) => value >= length * 0.9995) ?? ["ns", 1];
  const scaled = value / size;
  return `${scaled.toFixed(scaled < 9.995 ? 2 : scaled < 99.95 ? 1 : 0)} ${name}`;
}

/**
 * @param {number} value
 * @param {string} unit
 * @returns {string}
 */
export function signedAmount(value, unit) {
  const whole = Math.round(Math.abs(value));
  return (!whole ? "" : value > 0 ? "+" : "−") + amount(whole, unit);
}

/**
 * @param {number} part
 * @param {number} whole
 * @returns {string}
 */
export function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  return `${share.toFixed(share > 0 && share < 0.1 ? 2 : 1)}%`;
}

/**
 * @param {number} before
 * @param {number} after
 * @returns {string}
 */
export function relativeChange(before, after) {
  if (!before) return after ? "new" : "";
  const size = percent(Math.abs(after - before), before);
  return parseFloat(size) ? `${after < before ? "−" : "+"}${size}` : "0.0%";
}

/**
 * @param {number} before
 * @param {number} after
 * @param {string} unit
 * @returns {string}
 */
export function change(before, after, unit) {
  const both = `${amount(before, unit)} → ${amount(after, unit)}`;
  return before ? `${both} (${relativeChange(before, after)})` : both;
}

/**
 * @param {string | null | undefined} verdict
 * @returns {string} As tally diff words it.
 */
export function verdictText(verdict) {
  return !verdict ? "" : verdict === "significant" ? verdict : "not proven";
}

/**
 * @param {string} path
 * @returns {string}
 */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * A name, then without its file, parameters and template arguments, then without its scopes.
 * @param {string} name
 * @returns {string[]}
 */
export function shorterNames(name) {
  // The brackets in an operator's name pair with nothing, so it is set aside meanwhile.
  const operator = /\boperator(<=>|<<=?|>>=?|[<>]=?|->\*?|\(\))( (?=<))?/g;
  /** @type {string[]} */
  const operators = [];
  let plain = name
    .slice(0, 2000)
    .replace(/ \([^()]*:\d+\)$/, "")
    .replace(operator, (_, sign) => `operator@${operators.push(sign) - 1}`);
  for (let longer = ""; longer !== plain; ) {
    longer = plain;
    plain = plain.replace(/(?<=[\w:])(<[^<>]*>|\([^()]*\)( const)?)/g, "");
  }
  plain = plain.replace(/operator@(\d+)/g, (_, index) => `operator${operators[index]}`);
  const scopes = plain.split("::").filter(Boolean);
  return [name, scopes.join("::"), scopes.slice(-2).join("::"), scopes.slice(-1).join("")];
}
