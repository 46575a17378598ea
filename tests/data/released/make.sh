#!/bin/sh
# Made the files in this folder, with the released cwsearch (commit c9a8e8a) on PATH. Never make them with a later one:
# they show that what that version wrote still opens.
set -eu
search="cwsearch search @search.cfg --DataFiles1=../timing/*.sft"
set -f

$search -o result
$search -o result --shard=0/2
$search -o result --shard=1/2

# A search that is stopped once it has saved some of its chunks.
$search -o half --checkpoint-interval=0 &
until [ -e half.checkpoint ]; do sleep 0.01; done
kill $!
wait $! || [ $? = 6 ]
rm -f half.checkpoint.previous

cwsearch bench --workloads=coherent --backend=cpu --threads=1 --repeats=1 --json=bench.json
