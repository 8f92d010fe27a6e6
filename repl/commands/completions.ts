import { type Command, misuse } from "./command.ts";

/** Each script hands the line so far to `lambkin --complete`, and offers files where that has nothing to offer. */
const SCRIPTS: Record<string, string> = {
  bash: `# Add to ~/.bashrc: eval "$(lambkin completions bash)"
_lambkin() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$word")
  done < <(lambkin --complete bash "\${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -o default -o nospace -F _lambkin lambkin`,

  zsh: `#compdef lambkin
# Add to ~/.zshrc, after compinit: eval "$(lambkin completions zsh)"
_lambkin() {
  local -a found open
  found=(\${(f)"$(lambkin --complete zsh "\${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  if (( ! $#found )); then
    compset -P '--*[=,]'
    _files
    return
  fi
  open=(\${(M)found:#[^:]##(\\\\:|=):*})
  found=(\${found:|open})
  _describe lambkin found -- open -S ''
}
if [[ $funcstack[1] == _lambkin ]]; then _lambkin; else compdef _lambkin lambkin; fi`,

  fish: `# Add to ~/.config/fish/config.fish: lambkin completions fish | source
function __lambkin_complete
    set -g __lambkin_found (lambkin --complete fish (commandline --cut-at-cursor --current-process | string collect) 2>/dev/null)
    set -q __lambkin_found[1]
end
complete --command lambkin --no-files --condition __lambkin_complete --arguments '$__lambkin_found'`,
};

export const command: Command = {
  usage: [["completions bash|zsh|fish", "print the script for Tab in that shell; its top says how to load it"]],
  fits: (words) => words.length < 2,
  run({ words: [shell = ""] }) {
    if (!Object.hasOwn(SCRIPTS, shell)) throw misuse("completions takes bash, zsh or fish.");
    return Promise.resolve({ value: SCRIPTS[shell] });
  },
};
