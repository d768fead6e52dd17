/** Repeats a request's escaped path. API Gateway decodes the path itself, so that `%2F` and `%3F` are lost from it. */
export const PATH_HEADER = 'X-Berth-Path'
