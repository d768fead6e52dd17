import * as v from 'valibot'
import { expect, test } from 'vitest'
import { cidr, instant, ipAddress, macAddress, parse, queryInteger, text } from '../../contract/values.ts'

test.each([
  [ipAddress, '2001:DB8:0::1', '2001:db8::1'],
  [cidr, '10.0.0.7/24', '10.0.0.0/24'],
  [macAddress, 'FA-16-3E-00-00-01', 'fa:16:3e:00:00:01'],
  [queryInteger(1, 9), '7', 7],
  [instant, '2030-01-31', Date.UTC(2030, 0, 31)],
  [instant, '2030-01-31T12:00:00.500000', Date.UTC(2030, 0, 31, 12, 0, 0, 500)],
  [instant, '2030-01-31 12:00+02:00', Date.UTC(2030, 0, 31, 10)],
])('input is read into one form (%#)', (schema, input, expected) => {
  expect(parse(schema, input)).toBe(expected)
})

test.each([
  [{ colour: 'red' }, 'Unknown field colour. Check its spelling, or leave it out.'],
  [{ routes: [{}] }, 'Missing field routes.0.via.'],
  [
    { routes: [{ via: '10.1' }] },
    "Invalid input for routes.0.via: must be an IP address, such as 192.0.2.10 or 2001:db8::10, not '10.1'.",
  ],
  [{ up: 1 }, 'Invalid input for up: must be boolean, not 1.'],
  [{ password: 'hunter2' }, 'Invalid input for password: must have at most 3 characters.'],
  [{ at: '2030-02-30' }, "Invalid input for at: must be a time such as 2030-01-31T12:00:00Z, not '2030-02-30'."],
])('%j is refused by naming the field', (input, message) => {
  const fields = { routes: v.array(v.object({ via: ipAddress })), up: v.boolean(), password: text(3), at: instant }
  expect(() => parse(v.partial(v.strictObject(fields)), input)).toThrow(message)
})
