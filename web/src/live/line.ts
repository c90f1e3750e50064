export function lineWords(place: number): string {
  return `Every server is taken. You are ${place === 1 ? "next" : `number ${place}`} in line.`;
}
