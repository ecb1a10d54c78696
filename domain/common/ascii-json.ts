/** The same JSON, with each character beyond printable ASCII as an escape. */
export function asciiJson(json: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return json.replace(/[\u007f-\uffff]/g, escape);
}
