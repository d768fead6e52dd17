/** A phrase is cut after this many characters, so that it fits in a key. */
const LONGEST_PHRASE = 48

/** Each costs two rows. */
const MOST_WORDS = 16

function wordsOf(text: string): string[] {
  return (
    text
      .normalize('NFKC')
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
  )
}

/** A name from each of its words on: `Web-01` gives `web-01` and `01`. What is typed must begin one of them. */
export function phrasesOf(name: string): string[] {
  const words = wordsOf(name)
  return words.slice(0, MOST_WORDS).map((_, n) => words.slice(n).join('-'))
}

/** As it stands in a key. The key of a phrase's beginning begins the key of the phrase. */
export function phraseKey(phrase: string): string {
  return encodeURIComponent([...phrase].slice(0, LONGEST_PHRASE).join(''))
}
