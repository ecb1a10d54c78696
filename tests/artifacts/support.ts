import { crc32, deflateSync } from 'node:zlib';

/** A JUnit report. Each test is its name, and the message of its failure or null. */
export function junit(tests, classname = 'cart') {
  const cases = Object.entries(tests).map(
    ([name, failure]) =>
      `<testcase classname="${classname}" name="${name}" time="0.25">${failure ? `<failure message="${failure}">${failure}\n    at cart.test.js:7</failure>` : ''}</testcase>`,
  );
  return `<?xml version="1.0"?>\n<testsuites><testsuite name="all">${cases.join('')}</testsuite></testsuites>\n`;
}

/** A picture in one colour. */
export function png(colour, width = 320, height = 200) {
  const number = (value) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([number(data.length), body, number(crc32(body))]);
  };
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.concat([number(width), number(height), Buffer.from([8, 2, 0, 0, 0])])),
    chunk('IDAT', deflateSync(Buffer.from(`00${colour.repeat(width)}`.repeat(height), 'hex'))),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}
