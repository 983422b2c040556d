bind "tcp://#{ENV.fetch('HOST', '127.0.0.1')}:8080"
environment "production"
threads 0, 100
force_shutdown_after :immediately if ENV["FORCE_SHUTDOWN"]
raise_exception_on_sigterm false if ENV["EXIT_WITH_0"]

app do |_|
  sleep rand(0.3..0.5)
  [200, { "content-length" => "2" }, ["ok"]]
end
