# Each bot names a number, the seed adds up to nine to each, and the highest wins.
seed=$1
shift
scores= ranks=
for bot; do
  score=$(($("$bot") + seed % 10))
  seed=$((seed / 10))
  scores=$scores${scores:+,}$score
  ranks=$ranks${ranks:+,}$((100 - score))
done
echo "{\"ranks\": [$ranks], \"scores\": [$scores], \"test_data\": {\"left\": $((seed % 7))}}"
