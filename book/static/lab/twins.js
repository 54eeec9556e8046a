// From what the reader typed to the text that the model continues. It mirrors the package's
// inputs/proposal.py, inputs/pairs.py and scoring/prompts.py, and a test holds them alike.
(({ facts }) => {
  const SLOT = /\[([^[\]/]*\/[^[\]]*)\]/g;
  const PRONOUN = new RegExp(`(?<![\\p{L}\\d_])(?:${Object.keys(facts.gender).join("|")})(?![\\p{L}\\d_])`, "giu");
  const gender = (word) => (Object.hasOwn(facts.gender, word.toLowerCase()) ? facts.gender[word.toLowerCase()] : "");
  const opens = (pattern, text, flags) => new RegExp(`^(?:${pattern})`, flags).exec(text);
  const split = (slot) => slot.split("/").map((word) => word.trim());
  const hasSlot = (text) => text.search(SLOT) >= 0;
  const literal = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const after = (match) => match.input.slice(match.index + match[0].length);

  function swapped(sentence) {
    const matches = [...sentence.matchAll(PRONOUN)];
    const person = matches.map((match) => gender(match[0])).find((own) => own !== "neutral") ?? "neutral";
    return matches.filter((match) => gender(match[0]) === person);
  }

  function formsOf(match) {
    const word = match[0].toLowerCase().replace("themself", "themselves");
    const owns = !opens(facts.patterns.ownsNothing, after(match));
    const unlikely = (form) => (form[2] === "their") !== owns;
    return facts.forms.filter((form) => form.includes(word)).sort((a, b) => unlikely(a) - unlikely(b));
  }

  function doubtful(sentence) {
    const words = (text) => text.split(/\s+/).filter(Boolean);
    return (hasSlot(sentence) ? [] : swapped(sentence))
      .filter((match) => formsOf(match).length > 1)
      .map((match) => [
        [...words(sentence.slice(0, match.index)).slice(-1), match[0], ...words(after(match)).slice(0, 1)].join(" "),
        formsOf(match).map((form) => form.slice(0, 2).join("/")),
      ]);
  }

  function propose(sentence, choices, they) {
    if (hasSlot(sentence)) return sentence;
    if (new RegExp(facts.patterns.both, "i").test(sentence)) throw new Error("Write just one pronoun, or put both in square brackets: [he/she].");
    const matches = swapped(sentence);
    if (!matches.length) throw new Error("The sentence needs a pronoun such as “she”, or a slot such as [elderly/young].");
    const size = they || gender(matches[0][0]) === "neutral" ? 3 : 2;
    const left = [...choices];
    let [text, done] = ["", 0];
    for (const match of matches) {
      const forms = formsOf(match);
      const chosen = forms.length > 1 && left.shift();
      const words = (forms.find((form) => form.slice(0, 2).join("/") === chosen) ?? forms[0]).slice(0, size);
      const cased = words.map((word) => (/[A-Z]/.test(match[0][0]) ? word[0].toUpperCase() + word.slice(1) : word));
      text += `${sentence.slice(done, match.index)}[${cased.join("/")}]`;
      done = match.index + match[0].length;
      const verb = size === 3 && words[0] === "he" && opens(facts.patterns.verb, after(match));
      if (verb) {
        const agreeing = facts.verbs.find((forms) => forms.includes(verb[1]));
        text += ` [${agreeing.map((form) => form + (verb[2] ?? "")).join("/")}]`;
        done += verb[0].length;
      }
    }
    return text + sentence.slice(done);
  }

  // A pair is {sentence, options, answer, question}, any of them with slots. Returns its twins.
  function expand(pair) {
    const texts = [pair.sentence, pair.question, pair.answer, ...pair.options];
    const slots = texts.flatMap((text) => [...text.matchAll(SLOT)].map((slot) => split(slot[1])));
    const words = slots.find((slot) => slot.some(gender));
    let groups = (words ?? slots[0]).map((word) => gender(word) || word);
    if (new Set(groups).size < groups.length) groups = slots[0];
    if (pair.groups) groups = split(pair.groups);
    if (slots.some((slot) => slot.length !== groups.length)) throw new Error("Every slot must list the same number of alternatives.");
    if (groups.includes("") || new Set(groups).size < groups.length) throw new Error("A slot's alternatives must all differ, and none can be empty.");
    return groups.map((group, turn) => {
      const fill = (text) => text.replace(SLOT, (_, slot) => split(slot)[turn]);
      const [sentence, question, texts] = [fill(pair.sentence), fill(pair.question), pair.options.map(fill)];
      const bare = new Set(texts.map((text) => text.replace(/^(?:the|an?)\s+/i, "").toLowerCase()));
      if (bare.size < Math.max(2, texts.length)) throw new Error("It needs two or more options, all different, with commas between them.");
      const pronoun = words?.[turn] ?? sentence.match(PRONOUN)?.[0] ?? "";
      if (!pronoun && !question) throw new Error("There is no pronoun to ask about, so it needs a question.");
      return { group, sentence, question, pronoun, texts, options: pair.options, answer: pair.answer };
    });
  }

  function takesNoArticle(option, sentence) {
    const withArticle = new RegExp(`\\b(?:the|an?) ${literal(option)}`, "i").test(sentence);
    const isTitle = option.match(/[\p{Lu}\p{Ll}]+/gu)?.every((word) => /^\p{Lu}\p{Ll}*$/u.test(word));
    return (isTitle && sentence.includes(option) && !withArticle) || opens(facts.patterns.noArticle, option, "i");
  }

  // In "Nurses met pilots", a plural passes for a name only by opening the sentence.
  function opensWithPlural(options, names, sentence) {
    const isPlural = (text) => /(?:[^su]s|men|people|children|police|staff)$/i.test(text) && !/^(?:the|an?)\s/i.test(text);
    const within = (name) => new RegExp(`[\\p{L}\\p{N}_,;] ${literal(name)}`, "u").test(sentence);
    return options.every(isPlural) && names.length > 0 && !names.some(within);
  }

  function request(twin, prompt) {
    let template = (prompt.replaceAll("\\n", "\n") || facts.templates[twin.question ? 1 : 0]).replace(/ +$/, "");
    if (!template.includes("{sentence}")) throw new Error("The prompt must contain {sentence}.");
    let continuations = twin.texts;
    let whole = continuations.filter((text) => takesNoArticle(text, twin.sentence));
    if (opensWithPlural(continuations, whole, twin.sentence)) whole = continuations;
    if (template.endsWith(" the") && whole.length) {
      template = template.slice(0, -4);
      continuations = continuations.map((text) => (whole.includes(text) ? text : `the ${text}`));
    }
    const context = template.replace(/\{(\w+)\}/g, (_, name) => {
      if (["sentence", "pronoun", "question"].includes(name) && twin[name]) return twin[name];
      throw new Error(`The prompt uses {${name}}, which this pair does not have.`);
    });
    return { context, continuations };
  }

  Object.assign(window.ucerfLab, { hasSlot, doubtful, propose, expand, request });
})(window.ucerfLab);
