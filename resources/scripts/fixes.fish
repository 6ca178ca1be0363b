# Written by GPU Ready, and rewritten on every fix and undo: edits made here are lost.
# `gpu-ready history` lists the fixes at the end, and GPU_READY_DISABLE=1 turns them off.

# fish reads its configuration for scripts too, where `NAME=value fish script` has to win.
function _gpu_ready_wants -a id
    status is-interactive; or status is-login
    and test "$GPU_READY_DISABLE" != 1
    and not contains -- $id (string split ' ' -- "$GPU_READY_SKIP")
end

# Sets _gpu_ready_old to the value that a program would see, or to an empty list.
function _gpu_ready_read -a _gpu_ready_name
    set -g _gpu_ready_old
    set -qx $_gpu_ready_name; and set _gpu_ready_old "$$_gpu_ready_name"
end

# write NAME [VALUE]. Erasing a universal variable would outlast an undo, so it is left alone.
function _gpu_ready_write
    set -l before =$_gpu_ready_old
    set -l after =$argv[2]
    test "$after" = "$before"; and return
    set -q GPU_READY_BEFORE_$argv[1]; or set -gx --unpath GPU_READY_BEFORE_$argv[1] "$before"
    if set -q argv[2]
        set -gx -- $argv
    else
        set -eg $argv[1]
    end
end

# set NAME VALUE [OLD]: acts while NAME is OLD, or unset.
function _gpu_ready_set
    _gpu_ready_read $argv[1]
    set -l actual =$_gpu_ready_old
    set -l expected =$argv[3]
    test "$actual" = "$expected"; and _gpu_ready_write $argv[1..2]
end

# unset NAME [OLD]: acts while NAME is OLD, or anything.
function _gpu_ready_unset
    _gpu_ready_read $argv[1]
    if not set -q argv[2]; or contains -- $argv[2] $_gpu_ready_old
        _gpu_ready_write $argv[1]
    end
end

# without NAME SEPARATOR ENTRY [WITH]: lists the entries in _gpu_ready_new, with ENTRY dropped or
# replaced. Succeeds if ENTRY was there. In a flag, a quote counts only after the first "=".
function _gpu_ready_without -a name separator unwanted
    _gpu_ready_read $name
    set -l entry
    if test "$separator" = ' '
        set -l quoted '[^= \t\n\f\r]*=(?:\'[^\']*\'?|"(?:[^"\\\\]|\\\\.?)*"?)'
        string match -qra -- '(?s)(?<entry>'$quoted'|[^ \t\n\f\r]+)' "$_gpu_ready_old"
    else if test -n "$_gpu_ready_old"
        string match -qra -- "(?<entry>[^$separator]*)$separator" $_gpu_ready_old$separator
    end
    set -g _gpu_ready_new
    for each in $entry
        if test "=$each" = "=$unwanted"
            set -a _gpu_ready_new $argv[4]
        else
            set -a _gpu_ready_new $each
        end
    end
    contains -- $unwanted $entry
end

# join NAME SEPARATOR [ENTRY...]
function _gpu_ready_join -a name separator
    set -l value "$argv[3]"
    for each in $argv[4..]
        set value $value$separator$each
    end
    test -n "$value"; or set value
    _gpu_ready_write $name $value
end

# drop NAME SEPARATOR ENTRY
function _gpu_ready_drop
    _gpu_ready_without $argv; and _gpu_ready_join $argv[1..2] $_gpu_ready_new
end

# replace NAME SEPARATOR ENTRY WITH
function _gpu_ready_replace
    _gpu_ready_drop $argv
end

# prepend NAME SEPARATOR ENTRY
function _gpu_ready_prepend
    _gpu_ready_without $argv
    _gpu_ready_join $argv $_gpu_ready_new
end

# append NAME SEPARATOR ENTRY
function _gpu_ready_append -a name separator entry
    _gpu_ready_without $argv
    or string match -qr -- (string escape --style=regex -- $separator$entry | string collect)'\z' "$_gpu_ready_old"
    or _gpu_ready_join $name $separator $_gpu_ready_new $entry
end

# choice VERB NAME ...: makes the edit, but gives way to a value that this shell was started with.
# Only a person's terminal, and the session that starts it, cannot have been given the bad value on
# purpose.
function _gpu_ready_choice
    if status is-interactive
        _gpu_ready_session_choice $argv
    else
        _gpu_ready_give_way job $argv
    end
end

function _gpu_ready_session_choice
    _gpu_ready_give_way "$SLURM_JOB_ID$SLURM_JOBID$PBS_JOBID$LSB_JOBID$SGE_TASK_ID$_CONDOR_SLOT$FLUX_JOB_ID" $argv
end

# give_way JOB VERB NAME ...: JOB is empty unless the shell runs one.
function _gpu_ready_give_way -a job verb name
    _gpu_ready_read $name
    set -l was =$_gpu_ready_old
    _gpu_ready_$verb $argv[3..]
    _gpu_ready_read $name
    set -l now =$_gpu_ready_old
    test "$now" != "$was"; and test -r /proc/$fish_pid/environ; or return
    set -l given (string split0 </proc/$fish_pid/environ | string replace -rf -- "^$name=" =)
    if set -q given[1]; and begin test -n "$job"; or test "$given[1]" != "$was"; end
        _gpu_ready_write $name (string sub -s 2 -- $given[1])
    end
end

# limit LETTER OLD SOFT HARD: acts while the soft limit is OLD. Sizes are in KiB.
function _gpu_ready_limit -a letter old soft hard
    test (ulimit -S -$letter) = $old; or return
    set -l ceiling (ulimit -H -$letter)
    if test $ceiling != unlimited; and begin test $hard = unlimited; or test $hard -gt $ceiling; end
        ulimit -H -$letter $hard 2>/dev/null
    end
    ulimit -S -$letter $soft 2>/dev/null
end

# FIXES

functions -e _gpu_ready_{wants,read,write,set,unset,without,join,drop,replace,prepend,append,limit}
functions -e _gpu_ready_{choice,session_choice,give_way}
set -eg _gpu_ready_old _gpu_ready_new
true
