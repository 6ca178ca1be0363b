# Written by GPU Ready, and rewritten on every fix and undo: edits made here are lost.
# `gpu-ready history` lists the fixes at the end, and GPU_READY_DISABLE=1 turns them off.
# dash, bash and zsh all read this file, possibly twice and under `set -eu`.

_gpu_ready_wants() {
    case " ${GPU_READY_SKIP-} " in *" $1 "*) return 1 ;; esac
    [ "${GPU_READY_DISABLE-}" != 1 ]
}

# Sets _gpu_ready_old to "=" and the value that a program would see, or to nothing.
_gpu_ready_read() {
    eval "_gpu_ready_old=\${$1+=\$$1}"
    [ -n "$_gpu_ready_old" ] || return 0
    case $(export -p) in *" $1="* | *"-T $1 "*) ;; *) _gpu_ready_old= ;; esac
}

# Takes the new value in the same form. Assigning a read-only variable would end dash.
_gpu_ready_write() {
    [ "$2" != "$_gpu_ready_old" ] && (unset -v "$1") 2>/dev/null || return 0
    eval "export GPU_READY_BEFORE_$1=\"\${GPU_READY_BEFORE_$1-\$_gpu_ready_old}\""
    if [ -n "$2" ]; then export "$1$2"; else unset -v "$1"; fi
}

# set NAME VALUE [OLD]: acts while NAME is OLD, or unset.
_gpu_ready_set() {
    _gpu_ready_read "$1"
    [ "$_gpu_ready_old" != "${3+=$3}" ] || _gpu_ready_write "$1" "=$2"
}

# unset NAME [OLD]: acts while NAME is OLD, or anything.
_gpu_ready_unset() {
    _gpu_ready_read "$1"
    if [ $# = 1 ] || [ "$_gpu_ready_old" = "=$2" ]; then _gpu_ready_write "$1" ""; fi
}

# Moves the first flag of _gpu_ready_rest to _gpu_ready_entry. A quote counts only after "=".
_gpu_ready_next_flag() {
    _gpu_ready_rest=${_gpu_ready_rest#"${_gpu_ready_rest%%[!$_gpu_ready_blank]*}"}
    _gpu_ready_entry=${_gpu_ready_rest%%[$_gpu_ready_blank]*}
    case ${_gpu_ready_entry#"${_gpu_ready_entry%%=*}"} in
    "='"*) set -- "'" "'" ;;
    '="'*) set -- '"' '\' ;;
    *) set -- ;;
    esac
    [ $# = 0 ] || _gpu_ready_entry=${_gpu_ready_entry%%=*}=$1
    _gpu_ready_rest=${_gpu_ready_rest#"$_gpu_ready_entry"}
    while [ $# != 0 ] && [ -n "$_gpu_ready_rest" ]; do
        case $_gpu_ready_rest in
        "$1"*) _gpu_ready_part=$1 && set -- ;;
        "$2"?*) _gpu_ready_part=${_gpu_ready_rest%"${_gpu_ready_rest#??}"} ;;
        *) _gpu_ready_part=${_gpu_ready_rest%"${_gpu_ready_rest#?}"} ;;
        esac
        _gpu_ready_entry=$_gpu_ready_entry$_gpu_ready_part
        _gpu_ready_rest=${_gpu_ready_rest#"$_gpu_ready_part"}
    done
}

# without NAME SEPARATOR ENTRY [WITH]: puts the entries in _gpu_ready_new, each after a separator,
# with ENTRY dropped or replaced. Succeeds if ENTRY was there.
_gpu_ready_without() {
    _gpu_ready_read "$1"
    _gpu_ready_rest=${_gpu_ready_old#=} _gpu_ready_new= _gpu_ready_found=
    [ "$2" = " " ] || _gpu_ready_rest=${_gpu_ready_rest:+$_gpu_ready_rest$2}
    while [ -n "$_gpu_ready_rest" ]; do
        if [ "$2" = " " ]; then
            _gpu_ready_next_flag
            [ -n "$_gpu_ready_entry" ] || break
        else
            _gpu_ready_entry=${_gpu_ready_rest%%"$2"*}
            _gpu_ready_rest=${_gpu_ready_rest#*"$2"}
        fi
        if [ "=$_gpu_ready_entry" = "=$3" ]; then
            _gpu_ready_new=$_gpu_ready_new${4+$2$4} _gpu_ready_found=1
        else
            _gpu_ready_new=$_gpu_ready_new$2$_gpu_ready_entry
        fi
    done
    [ -n "$_gpu_ready_found" ]
}

# drop NAME SEPARATOR ENTRY
_gpu_ready_drop() {
    _gpu_ready_without "$@" || return 0
    _gpu_ready_new=${_gpu_ready_new#"$2"}
    _gpu_ready_write "$1" "${_gpu_ready_new:+=$_gpu_ready_new}"
}

# replace NAME SEPARATOR ENTRY WITH
_gpu_ready_replace() {
    _gpu_ready_drop "$@"
}

# prepend NAME SEPARATOR ENTRY
_gpu_ready_prepend() {
    _gpu_ready_without "$@" || :
    _gpu_ready_write "$1" "=$3$_gpu_ready_new"
}

# append NAME SEPARATOR ENTRY
_gpu_ready_append() {
    if _gpu_ready_without "$@"; then return 0; fi
    [ "${_gpu_ready_old%"$2$3"}" = "$_gpu_ready_old" ] || return 0
    _gpu_ready_new=$_gpu_ready_new$2$3
    _gpu_ready_write "$1" "=${_gpu_ready_new#"$2"}"
}

# choice VERB NAME ...: makes the edit, but gives way to a value that this shell was started with.
# Only a person's terminal, and the session that starts it, cannot have been given the bad value on
# purpose.
_gpu_ready_choice() {
    case $- in *i*) _gpu_ready_session_choice "$@" ;; *) _gpu_ready_give_way job "$@" ;; esac
}

_gpu_ready_session_choice() {
    _gpu_ready_give_way "${SLURM_JOB_ID-}${SLURM_JOBID-}${PBS_JOBID-}${LSB_JOBID-}${SGE_TASK_ID-}${_CONDOR_SLOT-}${FLUX_JOB_ID-}" "$@"
}

# give_way JOB VERB NAME ...: JOB is empty unless the shell runs one.
_gpu_ready_give_way() {
    _gpu_ready_read "$3"
    _gpu_ready_job=$1 _gpu_ready_verb=$2 _gpu_ready_was=$_gpu_ready_old
    shift 2
    "_gpu_ready_$_gpu_ready_verb" "$@"
    _gpu_ready_read "$1"
    [ "$_gpu_ready_old" != "$_gpu_ready_was" ] && [ -r "/proc/$$/environ" ] || return 0
    _gpu_ready_new=$(command -p tr '\0' '\n' <"/proc/$$/environ" | command -p sed -n "s/^$1=/=/p")
    if [ -n "$_gpu_ready_new" ] && { [ -n "$_gpu_ready_job" ] || [ "$_gpu_ready_new" != "$_gpu_ready_was" ]; }; then
        _gpu_ready_write "$1" "$_gpu_ready_new"
    fi
}

# limit LETTER OLD SOFT HARD: acts while the soft limit is OLD. Sizes are in KiB.
_gpu_ready_limit() {
    # dash counts processes with -p, and only bash outside its POSIX mode counts a file in KiB.
    if [ "$1" = u ] && ! ulimit -u >/dev/null 2>&1; then set -- p "$2" "$3" "$4"; fi
    case $1:${BASH_VERSION:+bash}:${SHELLOPTS-} in
    f::* | f:*posix*)
        for _gpu_ready_part in "$2" "$3" "$4"; do
            [ "$_gpu_ready_part" = unlimited ] || _gpu_ready_part=$((_gpu_ready_part * 2))
            set -- "$@" "$_gpu_ready_part"
        done
        set -- f "$5" "$6" "$7"
        ;;
    esac
    [ "$(ulimit -S "-$1")" = "$2" ] || return 0
    _gpu_ready_old=$(ulimit -H "-$1")
    if [ "$_gpu_ready_old" != unlimited ] && { [ "$4" = unlimited ] || [ "$4" -gt "$_gpu_ready_old" ]; }; then
        ulimit -H "-$1" "$4" 2>/dev/null || :
    fi
    ulimit -S "-$1" "$3" 2>/dev/null || :
}

_gpu_ready_fixes() {
    [ -z "${ZSH_VERSION-}" ] || emulate -L sh
    _gpu_ready_blank=$(printf ' \t\n\f\r')
    # FIXES
}

_gpu_ready_fixes || :
unset -f _gpu_ready_wants _gpu_ready_read _gpu_ready_write _gpu_ready_set _gpu_ready_unset \
    _gpu_ready_next_flag _gpu_ready_without _gpu_ready_drop _gpu_ready_replace \
    _gpu_ready_prepend _gpu_ready_append _gpu_ready_limit _gpu_ready_fixes \
    _gpu_ready_choice _gpu_ready_session_choice _gpu_ready_give_way
unset -v _gpu_ready_old _gpu_ready_new _gpu_ready_rest _gpu_ready_entry _gpu_ready_part \
    _gpu_ready_found _gpu_ready_blank _gpu_ready_job _gpu_ready_verb _gpu_ready_was
