// Marks what a text shares with references and quotes. It only helps the eye: no score depends on it.

import { el, own } from "./dom.js";

// A shared run of this many bytes is seldom chance: about four English words or eight Han characters.
const LEAST_BYTES = 24;
const segmenter = new Intl.Segmenter("zh", { granularity: "word" });

export const folded = (text) => text.normalize("NFKC").toLowerCase();

// A text's letters and digits, with the span of each in the text.
function lettersOf(text) {
  const spans = [];
  let letters = "";
  for (const { 0: character, index } of text.matchAll(/[\p{L}\p{N}\p{M}]/gu)) {
    letters += folded(character);
    while (spans.length < letters.length) spans.push([index, index + character.length]);
  }
  return { letters, spans };
}

export const holds = (text, part) => lettersOf(text).letters.includes(lettersOf(part).letters);

function withMarks(text, isMarked) {
  const parts = [];
  for (let start = 0, end; start < text.length; start = end) {
    for (end = start; end < text.length && isMarked[end] === isMarked[start];) end++;
    parts.push(isMarked[start] ? el("mark", text.slice(start, end)) : text.slice(start, end));
  }
  return own(text, parts);
}

const splitsWord = (text, at) => at > 0 && /^[\p{sc=Latin}\p{sc=Cyrillic}\p{N}]{2}$/u.test(text.slice(at - 1, at + 1));

// Marks each of `wanted` where it stands whole, and long pieces of it.
export function markEvidence(text, wanted) {
  const { letters, spans } = lettersOf(text);
  const isMarked = new Uint8Array(text.length);
  for (const needle of wanted.map((one) => lettersOf(one).letters).filter(Boolean)) {
    const bytesEach = new TextEncoder().encode(needle).length / needle.length;
    const size = Math.min(needle.length, Math.ceil(LEAST_BYTES / bytesEach));
    const pieces = new Set(Array.from({ length: needle.length - size + 1 }, (_, at) => needle.slice(at, at + size)));
    for (let at = 0; at + size <= letters.length; at++) {
      if (!pieces.has(letters.slice(at, at + size))) continue;
      const [start, end] = [spans[at][0], spans[at + size - 1][1]];
      if (size < needle.length || !(splitsWord(text, start) || splitsWord(text, end))) isMarked.fill(1, start, end);
    }
  }
  return withMarks(text, isMarked);
}

export function markWords(answer, references) {
  const wordsOf = (text) => [...segmenter.segment(text)].filter((part) => part.isWordLike);
  const wanted = new Set(references.flatMap(wordsOf).map((part) => folded(part.segment)));
  const isMarked = new Uint8Array(answer.length);
  for (const { segment, index } of wordsOf(answer)) {
    if (wanted.has(folded(segment))) isMarked.fill(1, index, index + segment.length);
  }
  return withMarks(answer, isMarked);
}
