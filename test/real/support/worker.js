// A worker that holds one job, and serves nothing. On SIGTERM or SIGUSR2 it finishes the job in JOB_MS, and exits.
const holding = setInterval(() => {}, 60_000);

function finish() {
  setTimeout(() => {
    console.log('finished');
    clearInterval(holding);
  }, Number(process.env.JOB_MS));
}

process.on('SIGTERM', finish).on('SIGUSR2', finish);
console.log('took a job');
