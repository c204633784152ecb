# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
#
# Completion for ip-mrc and "ip mrc". The program itself says what may follow the words so far.

# _ip_mrc_offer CURRENT WORD...
_ip_mrc_offer() {
	local word

	COMPREPLY=()
	while IFS= read -r word; do
		# Options are many, and would hide the objects.
		[[ $word != -* || $1 == -* ]] || continue
		[[ $word != "$1"* ]] || COMPREPLY+=("$(printf %q "$word")")
	done < <(ip-mrc --complete "${@:2}" 2>/dev/null)
}

# Sets words to those before the cursor, without the command, and current to the one under it.
# COMP_WORDS will not do, as it splits IPv6 addresses.
_ip_mrc_split() {
	local line=${COMP_LINE:0:COMP_POINT}

	read -ra words <<<"$line"
	current=
	[[ $line == *[[:blank:]] ]] || { current=${words[-1]} && unset 'words[-1]'; }
	words=("${words[@]:1}")
}

_ip_mrc() {
	local words current

	_ip_mrc_split
	case ${words[*]: -1} in
	-n | -netns) mapfile -t COMPREPLY < <(cd /var/run/netns 2>/dev/null && compgen -f -- "$current") ;;
	-b | -batch) compopt -o default ;;
	*) _ip_mrc_offer "$current" "${words[@]}" ;;
	esac
}

_ip_with_mrc() {
	local words current i

	_ip_mrc_split
	for ((i = 0; i < ${#words[@]}; i++)); do
		case ${words[i]} in
		mrc) _ip_mrc_offer "$current" "${words[@]:0:i}" "${words[@]:i+1}" && return ;;
		-n | -netns) i=$((i + 1)) ;;
		-*) ;;
		*) break ;;
		esac
	done
	[[ -z $_ip_without_mrc ]] || "$_ip_without_mrc" "$@"
	((i != ${#words[@]})) || [[ mrc != "$current"* ]] || COMPREPLY+=(mrc)
}

complete -F _ip_mrc ip-mrc

# Whatever completed ip before goes on doing so for its other objects.
if [[ ! -v _ip_without_mrc ]]; then
	complete -p ip &>/dev/null || ! declare -F _completion_loader >/dev/null || _completion_loader ip
	_ip_without_mrc=
	[[ ! $(complete -p ip 2>/dev/null) =~ -F\ ([^ ]+) ]] || _ip_without_mrc=${BASH_REMATCH[1]}
	complete -F _ip_with_mrc ip
fi
