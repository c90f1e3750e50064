# frozen_string_literal: true

# Runs one migration, as rails db:migrate does.
gem 'activerecord', '6.1.7.10'
require 'active_record'

ActiveRecord::Base.establish_connection(ENV.fetch('DATABASE_URL'))
ActiveRecord::MigrationContext.new("#{__dir__}/migrations", ActiveRecord::SchemaMigration).migrate
