export const TableName = 'berth'

export const definition = {
  TableName,
  BillingMode: 'PAY_PER_REQUEST',
  KeySchema: [
    { AttributeName: 'pk', KeyType: 'HASH' },
    { AttributeName: 'sk', KeyType: 'RANGE' },
  ],
  AttributeDefinitions: [
    { AttributeName: 'pk', AttributeType: 'S' },
    { AttributeName: 'sk', AttributeType: 'S' },
  ],
}

export const key = (sk, pk = 'p') => ({ pk: { S: pk }, sk: { S: sk } })
export const range = (length) => Array.from({ length }, (_, index) => index)

export const put = (sk, attributes = {}, more = {}) => ({
  Put: { TableName, Item: { ...key(sk), ...attributes }, ...more },
})
export const remove = (sk) => ({ Delete: { TableName, Key: key(sk) } })
export const check = (sk, ConditionExpression, ExpressionAttributeValues?) => ({
  ConditionCheck: { TableName, Key: key(sk), ConditionExpression, ExpressionAttributeValues },
})
export const update = (sk, UpdateExpression, ExpressionAttributeValues?) => ({
  Update: { TableName, Key: key(sk), UpdateExpression, ExpressionAttributeValues },
})
export const add = (sk, amount = '1') => update(sk, 'ADD n :n', { ':n': { N: amount } })
