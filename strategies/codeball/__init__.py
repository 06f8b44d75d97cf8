"""CodeBall's shipped bots: `chaser`, and one searching bot whose switches give all the other versions."""
