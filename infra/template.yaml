AWSTemplateFormatVersion: "2010-09-09"
Transform: [AWS::LanguageExtensions, AWS::Serverless-2016-10-31]
Description: kevctl, the KEV catalogue, the exploit relink sweep, the feed sync and the API

Parameters:
  DatabaseSecretArn:
    Type: String
    AllowedPattern: "^arn:.+"
    Description: A secret that holds a Postgres URL, or JSON with username and password
  DatabaseHost:
    Type: String
    Default: ""
    Description: For JSON with no host, as in a secret that RDS manages
  DatabasePort:
    Type: String
    Default: ""
    Description: Likewise. Blank takes the secret's, or 5432
  DatabaseName:
    Type: String
    Default: ""
    Description: Likewise. Blank takes the secret's, or postgres
  ReplicaHost:
    Type: String
    Default: ""
    Description: The same for the replica
  ReplicaSecretArn:
    Type: String
    Default: ""
    Description: The same for a replica, from which KEV workers read evidence
  ExistingBucket:
    Type: String
    Default: ""
    Description: The bucket that holds the exploit bodies. Blank makes a new one
  SubnetIds:
    Type: String
    Default: ""
    Description: Comma-separated. Blank keeps the functions outside any VPC
  SecurityGroupIds:
    Type: String
    Default: ""
    Description: Comma-separated. Needed with SubnetIds
  DailyRuns:
    Type: String
    Default: ENABLED
    AllowedValues: [ENABLED, DISABLED]
    Description: Whether the KEV run and the sweep start on their schedules
  FeedSync:
    Type: String
    Default: DISABLED
    AllowedValues: [ENABLED, DISABLED]
    Description: Whether the public feeds are downloaded, each at most hourly. Leave it off if another program ingests them
  FeedMirror:
    Type: String
    Default: ""
    Description: A server that has the feeds at their publishers' paths. Blank asks the publishers
  FeedContact:
    Type: String
    Default: ""
    Description: An e-mail or web address for the User-Agent, which CIRCL asks of automated clients
  VulnCheckTokenSecretArn:
    Type: String
    Default: ""
    AllowedPattern: "^(arn:.+)?$"
    Description: A secret that holds a VulnCheck token. Blank leaves that feed out
  PublicEndpoint:
    Type: String
    Default: DISABLED
    AllowedValues: [ENABLED, DISABLED]
    Description: Whether the API and the pages have an address on the internet
  AdminTokensSecretArn:
    Type: String
    Default: ""
    AllowedPattern: "^(arn:.+)?$"
    Description: A secret that holds name:token pairs for reviewers. Blank makes every admin route refuse
  ApiConcurrency:
    Type: Number
    Default: 10
    MinValue: 0
    Description: Instances of a public API, with two database connections each. 0 sets no limit
  WebhookSecretArn:
    Type: String
    Default: ""
    AllowedPattern: "^(arn:.+)?$"
    Description: A secret that holds the address to which the watches' alerts are posted
  LogRetentionDays:
    Type: Number
    Default: 90
    AllowedValues: [7, 14, 30, 60, 90, 180, 365, 731]

Rules:
  SubnetsNeedSecurityGroups:
    RuleCondition: !Not [!Equals [!Ref SubnetIds, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref SecurityGroupIds, ""]]
        AssertDescription: SubnetIds needs SecurityGroupIds

Mappings:
  # Each of a job's workers holds at most two database connections.
  # A message is hidden for six times the worker's timeout, and five tries fit before the soft deadline.
  Jobs:
    kev:
      Schedule: cron(30 10 * * ? *)
      Workers: 8
      WorkerMemory: 256
      WorkerTimeout: 60
      Visibility: 360
      RetryWindow: "1800"
      ExpectedMinutes: "45"
      ShardsAtOnce: 2
      IsKev: 1
      IsSync: 0
    relink:
      Schedule: cron(45 3 * * ? *)
      Workers: 8
      WorkerMemory: 512
      WorkerTimeout: 60
      Visibility: 360
      RetryWindow: "1800"
      ExpectedMinutes: "45"
      ShardsAtOnce: 2
      IsKev: 0
      IsSync: 0
    feeds:
      Schedule: cron(5 * * * ? *)
      Workers: 4
      WorkerMemory: 512
      WorkerTimeout: 900
      Visibility: 5400
      RetryWindow: "27000"
      ExpectedMinutes: "460"
      ShardsAtOnce: 1
      IsKev: 0
      IsSync: 1

Conditions:
  MakesBucket: !Equals [!Ref ExistingBucket, ""]
  HasReplica: !Not [!Equals [!Ref ReplicaSecretArn, ""]]
  HasReviewers: !Not [!Equals [!Ref AdminTokensSecretArn, ""]]
  HasVulnCheck: !Not [!Equals [!Ref VulnCheckTokenSecretArn, ""]]
  IsPublic: !Equals [!Ref PublicEndpoint, ENABLED]
  LimitsApi: !And [!Condition IsPublic, !Not [!Equals [!Ref ApiConcurrency, 0]]]
  HasWebhook: !Not [!Equals [!Ref WebhookSecretArn, ""]]
  SyncsFeeds: !Equals [!Ref FeedSync, ENABLED]
  InVpc: !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]

Globals:
  Function:
    Architectures: [x86_64]
    VpcConfig: !If
      - InVpc
      - SubnetIds: !Split [",", !Ref SubnetIds]
        SecurityGroupIds: !Split [",", !Ref SecurityGroupIds]
      - !Ref AWS::NoValue
    Environment:
      Variables:
        DATABASE_SECRET_ARN: !Ref DatabaseSecretArn
        DATABASE_HOST: !Ref DatabaseHost
        DATABASE_PORT: !Ref DatabasePort
        DATABASE_NAME: !Ref DatabaseName
        S3_BUCKET_NAME: !If [MakesBucket, !Ref Bucket, !Ref ExistingBucket]
        SNS_TOPIC_ARN: !Ref Topic
        MAX_RECEIVE_COUNT: "5"
        METRICS_NAMESPACE: !Sub kevctl/${AWS::StackName}

Resources:
  Topic:
    Type: AWS::SNS::Topic

  Bucket:
    Type: AWS::S3::Bucket
    Condition: MakesBucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true

  # Events that a schedule could not deliver, or that a function failed on to the last.
  FailedTriggers:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  FailedTriggersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-failed-triggers
      AlarmDescription: A trigger was given up on. See docs/operations.md
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt FailedTriggers.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  # Lambda needs these to attach a function to a VPC. The function's own code is denied them.
  VpcPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: InVpc
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - ec2:AssignPrivateIpAddresses
              - ec2:CreateNetworkInterface
              - ec2:DeleteNetworkInterface
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeSubnets
              - ec2:UnassignPrivateIpAddresses
            Resource: "*"
          - Effect: Deny
            Action: ec2:*
            Resource: "*"
            Condition: {"Null": {lambda:SourceFunctionArn: "false"}}

  KevWorkerReadsReplica:
    Type: AWS::IAM::Policy
    Condition: HasReplica
    Properties:
      PolicyName: replica
      Roles: [!Ref kevWorkerRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref ReplicaSecretArn}

  FeedsWorkerReadsToken:
    Type: AWS::IAM::Policy
    Condition: HasVulnCheck
    Properties:
      PolicyName: vulncheck
      Roles: [!Ref feedsWorkerRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref VulnCheckTokenSecretArn}

  KevFinaliserReadsWebhook:
    Type: AWS::IAM::Policy
    Condition: HasWebhook
    Properties:
      PolicyName: webhook
      Roles: [!Ref kevFinaliserRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref WebhookSecretArn}

  # With no scheduled time, the scheduler starts a run only if an import has changed something.
  KevAfterSync:
    Type: AWS::Scheduler::Schedule
    Condition: SyncsFeeds
    Properties:
      Name: !Sub ${AWS::StackName}-kev-after-sync
      ScheduleExpression: cron(20,50 * * * ? *)
      State: !Ref DailyRuns
      FlexibleTimeWindow: {Mode: "OFF"}
      Target:
        Arn: !GetAtt kevScheduler.Arn
        RoleArn: !GetAtt kevSchedulerDailyRole.Arn
        Input: '{"job": "kev"}'
        DeadLetterConfig: {Arn: !GetAtt FailedTriggers.Arn}

  KevFinaliserWritesArchive:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: archive
      Roles: [!Ref kevFinaliserRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:PutObject
            Resource: !Sub
              - arn:${AWS::Partition}:s3:::${name}/kev/*
              - name: !If [MakesBucket, !Ref Bucket, !Ref ExistingBucket]

  RelinkWorkerReadsBodies:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: bodies
      Roles: [!Ref relinkWorkerRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub
              - arn:${AWS::Partition}:s3:::${name}/*
              - name: !If [MakesBucket, !Ref Bucket, !Ref ExistingBucket]
          # Without this S3 answers 403 for a missing key, which cannot be told from a refusal.
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !Sub
              - arn:${AWS::Partition}:s3:::${name}
              - name: !If [MakesBucket, !Ref Bucket, !Ref ExistingBucket]

  Api:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-Api
      CodeUri: ../target/lambda/api/bootstrap.zip
      Runtime: provided.al2023
      Handler: bootstrap
      Role: !GetAtt ApiRole.Arn
      LoggingConfig: {LogGroup: !Ref ApiLogs}
      MemorySize: 512
      Timeout: 28
      # This is what bounds the database connections that the public can open.
      ReservedConcurrentExecutions: !If [LimitsApi, !Ref ApiConcurrency, !Ref AWS::NoValue]
      Environment:
        Variables:
          AWS_SDK_UA_APP_ID: Api
          KEVCTL_ADMIN_TOKENS: !Ref AdminTokensSecretArn

  ApiLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-Api
      RetentionInDays: !Ref LogRetentionDays

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: !If [InVpc, [!Ref VpcPolicy], !Ref AWS::NoValue]
      Policies:
        - PolicyName: api
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref DatabaseSecretArn}
              - {Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents], Resource: !GetAtt ApiLogs.Arn}

  # Only reviewers are shown bodies, so without them the function cannot read the bucket at all.
  ApiServesReviewers:
    Type: AWS::IAM::Policy
    Condition: HasReviewers
    Properties:
      PolicyName: reviewers
      Roles: [!Ref ApiRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref AdminTokensSecretArn}
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub
              - arn:${AWS::Partition}:s3:::${name}/*
              - name: !If [MakesBucket, !Ref Bucket, !Ref ExistingBucket]
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !Sub
              - arn:${AWS::Partition}:s3:::${name}
              - name: !If [MakesBucket, !Ref Bucket, !Ref ExistingBucket]

  Endpoint:
    Type: AWS::ApiGatewayV2::Api
    Condition: IsPublic
    Properties:
      Name: !Ref AWS::StackName
      ProtocolType: HTTP

  EndpointIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Condition: IsPublic
    Properties:
      ApiId: !Ref Endpoint
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt Api.Arn
      PayloadFormatVersion: "2.0"

  EndpointRoute:
    Type: AWS::ApiGatewayV2::Route
    Condition: IsPublic
    Properties:
      ApiId: !Ref Endpoint
      RouteKey: $default
      Target: !Sub integrations/${EndpointIntegration}

  EndpointStage:
    Type: AWS::ApiGatewayV2::Stage
    Condition: IsPublic
    Properties:
      ApiId: !Ref Endpoint
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings: {ThrottlingRateLimit: 20, ThrottlingBurstLimit: 20}

  EndpointInvokesApi:
    Type: AWS::Lambda::Permission
    Condition: IsPublic
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref Api
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Endpoint}/*

  ApiErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-Api-errors
      AlarmDescription: An invocation failed or timed out. See docs/operations.md
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref Api}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  # A mapping cannot hold a parameter, so a job's row says which of two values to select.
  Fn::ForEach::JobResources:
    - job
    - [kev, relink, feeds]
    - ${job}ShardQueue:
        Type: AWS::SQS::Queue
        Properties:
          VisibilityTimeout: !FindInMap [Jobs, !Ref job, Visibility]
          SqsManagedSseEnabled: true
          RedrivePolicy:
            deadLetterTargetArn: !GetAtt [!Sub "${job}ShardDlq", Arn]
            maxReceiveCount: 5

      ${job}FinaliseQueue:
        Type: AWS::SQS::Queue
        Properties:
          VisibilityTimeout: 720
          SqsManagedSseEnabled: true
          RedrivePolicy:
            deadLetterTargetArn: !GetAtt [!Sub "${job}FinaliseDlq", Arn]
            maxReceiveCount: 5

      ${job}Scheduler:
        Type: AWS::Serverless::Function
        Properties:
          FunctionName: !Sub ${AWS::StackName}-${job}-Scheduler
          CodeUri: ../target/lambda/scheduler/bootstrap.zip
          Runtime: provided.al2023
          Handler: bootstrap
          Role: !GetAtt [!Sub "${job}SchedulerRole", Arn]
          LoggingConfig: {LogGroup: {Ref: !Sub "${job}SchedulerLogs"}}
          MemorySize: 512
          Timeout: 300
          Environment:
            Variables:
              AWS_SDK_UA_APP_ID: !Sub ${job}Scheduler
              KEVCTL_JOB: !Ref job
              SHARD_QUEUE_URL: {Ref: !Sub "${job}ShardQueue"}
              FINALISE_QUEUE_URL: {Ref: !Sub "${job}FinaliseQueue"}
              EXPECTED_DURATION_MINUTES: !FindInMap [Jobs, !Ref job, ExpectedMinutes]
              KEVCTL_FEED_MIRROR: !Ref FeedMirror
              VULNCHECK_API_TOKEN: !Ref VulnCheckTokenSecretArn
          EventInvokeConfig:
            MaximumRetryAttempts: 2
            DestinationConfig:
              OnFailure: {Type: SQS, Destination: !GetAtt FailedTriggers.Arn}
          Events:
            Daily:
              Type: ScheduleV2
              Properties:
                Name: !Sub ${AWS::StackName}-${job}-start
                ScheduleExpression: !FindInMap [Jobs, !Ref job, Schedule]
                ScheduleExpressionTimezone: UTC
                State: !Select [!FindInMap [Jobs, !Ref job, IsSync], [!Ref DailyRuns, !Ref FeedSync]]
                Input: !Sub '{"job": "${job}", "scheduledTime": "<aws.scheduler.scheduled-time>"}'
                DeadLetterConfig: {Arn: !GetAtt FailedTriggers.Arn}

      ${job}Worker:
        Type: AWS::Serverless::Function
        Properties:
          FunctionName: !Sub ${AWS::StackName}-${job}-Worker
          CodeUri: ../target/lambda/worker/bootstrap.zip
          Runtime: provided.al2023
          Handler: bootstrap
          Role: !GetAtt [!Sub "${job}WorkerRole", Arn]
          LoggingConfig: {LogGroup: {Ref: !Sub "${job}WorkerLogs"}}
          MemorySize: !FindInMap [Jobs, !Ref job, WorkerMemory]
          Timeout: !FindInMap [Jobs, !Ref job, WorkerTimeout]
          Environment:
            Variables:
              AWS_SDK_UA_APP_ID: !Sub ${job}Worker
              KEVCTL_JOB: !Ref job
              SHARD_QUEUE_URL: {Ref: !Sub "${job}ShardQueue"}
              FINALISE_QUEUE_URL: {Ref: !Sub "${job}FinaliseQueue"}
              DATABASE_READ_SECRET_ARN: !Select
                - !FindInMap [Jobs, !Ref job, IsKev]
                - ["", !Ref ReplicaSecretArn]
              DATABASE_READ_HOST: !Ref ReplicaHost
              VULNCHECK_API_TOKEN: !Ref VulnCheckTokenSecretArn
              KEVCTL_FEED_MIRROR: !Ref FeedMirror
              KEVCTL_CONTACT: !Ref FeedContact
          Events:
            Shards:
              Type: SQS
              Properties:
                Queue: !GetAtt [!Sub "${job}ShardQueue", Arn]
                BatchSize: !FindInMap [Jobs, !Ref job, ShardsAtOnce]
                FunctionResponseTypes: [ReportBatchItemFailures]
                ScalingConfig: {MaximumConcurrency: !FindInMap [Jobs, !Ref job, Workers]}

      ${job}Finaliser:
        Type: AWS::Serverless::Function
        Properties:
          FunctionName: !Sub ${AWS::StackName}-${job}-Finaliser
          CodeUri: ../target/lambda/finaliser/bootstrap.zip
          Runtime: provided.al2023
          Handler: bootstrap
          Role: !GetAtt [!Sub "${job}FinaliserRole", Arn]
          LoggingConfig: {LogGroup: {Ref: !Sub "${job}FinaliserLogs"}}
          MemorySize: 512
          Timeout: 120
          Environment:
            Variables:
              AWS_SDK_UA_APP_ID: !Sub ${job}Finaliser
              KEVCTL_JOB: !Ref job
              SHARD_QUEUE_URL: {Ref: !Sub "${job}ShardQueue"}
              FINALISE_QUEUE_URL: {Ref: !Sub "${job}FinaliseQueue"}
              RETRY_WINDOW_SECONDS: !FindInMap [Jobs, !Ref job, RetryWindow]
              KEVCTL_WEBHOOK_URL: !Select [!FindInMap [Jobs, !Ref job, IsKev], ["", !Ref WebhookSecretArn]]
          EventInvokeConfig:
            MaximumRetryAttempts: 1
            MaximumEventAgeInSeconds: 300
            DestinationConfig:
              OnFailure: {Type: SQS, Destination: !GetAtt FailedTriggers.Arn}
          Events:
            Finalise:
              Type: SQS
              Properties:
                Queue: !GetAtt [!Sub "${job}FinaliseQueue", Arn]
                BatchSize: 10
                FunctionResponseTypes: [ReportBatchItemFailures]
                ScalingConfig: {MaximumConcurrency: 2}
            Timer:
              Type: ScheduleV2
              Properties:
                Name: !Sub ${AWS::StackName}-${job}-timer
                ScheduleExpression: rate(5 minutes)
                State: !Select [!FindInMap [Jobs, !Ref job, IsSync], [ENABLED, !Ref FeedSync]]
                Input: !Sub '{"job": "${job}"}'
                DeadLetterConfig: {Arn: !GetAtt FailedTriggers.Arn}

      ${job}SchedulerRole:
        Type: AWS::IAM::Role
        Properties:
          AssumeRolePolicyDocument:
            Version: "2012-10-17"
            Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
          ManagedPolicyArns: !If [InVpc, [!Ref VpcPolicy], !Ref AWS::NoValue]
          Policies:
            - PolicyName: scheduler
              PolicyDocument:
                Version: "2012-10-17"
                Statement:
                  - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref DatabaseSecretArn}
                  - {Effect: Allow, Action: sns:Publish, Resource: !Ref Topic}
                  - Effect: Allow
                    Action: sqs:SendMessage
                    Resource:
                      - !GetAtt [!Sub "${job}ShardQueue", Arn]
                      - !GetAtt [!Sub "${job}FinaliseQueue", Arn]
                      - !GetAtt FailedTriggers.Arn
                  - Effect: Allow
                    Action: [logs:CreateLogStream, logs:PutLogEvents]
                    Resource: !GetAtt [!Sub "${job}SchedulerLogs", Arn]

      ${job}WorkerRole:
        Type: AWS::IAM::Role
        Properties:
          AssumeRolePolicyDocument:
            Version: "2012-10-17"
            Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
          ManagedPolicyArns: !If [InVpc, [!Ref VpcPolicy], !Ref AWS::NoValue]
          Policies:
            - PolicyName: worker
              PolicyDocument:
                Version: "2012-10-17"
                Statement:
                  - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref DatabaseSecretArn}
                  - {Effect: Allow, Action: sns:Publish, Resource: !Ref Topic}
                  - Effect: Allow
                    Action: sqs:SendMessage
                    Resource: !GetAtt [!Sub "${job}FinaliseQueue", Arn]
                  - Effect: Allow
                    Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                    Resource: !GetAtt [!Sub "${job}ShardQueue", Arn]
                  - Effect: Allow
                    Action: [logs:CreateLogStream, logs:PutLogEvents]
                    Resource: !GetAtt [!Sub "${job}WorkerLogs", Arn]

      ${job}FinaliserRole:
        Type: AWS::IAM::Role
        Properties:
          AssumeRolePolicyDocument:
            Version: "2012-10-17"
            Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
          ManagedPolicyArns: !If [InVpc, [!Ref VpcPolicy], !Ref AWS::NoValue]
          Policies:
            - PolicyName: finaliser
              PolicyDocument:
                Version: "2012-10-17"
                Statement:
                  - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref DatabaseSecretArn}
                  - {Effect: Allow, Action: sns:Publish, Resource: !Ref Topic}
                  - Effect: Allow
                    Action: sqs:SendMessage
                    Resource:
                      - !GetAtt [!Sub "${job}ShardQueue", Arn]
                      - !GetAtt FailedTriggers.Arn
                  - Effect: Allow
                    Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                    Resource: !GetAtt [!Sub "${job}FinaliseQueue", Arn]
                  - Effect: Allow
                    Action: [logs:CreateLogStream, logs:PutLogEvents]
                    Resource: !GetAtt [!Sub "${job}FinaliserLogs", Arn]

      Fn::ForEach::DeadLetters:
        - queue
        - [Shard, Finalise]
        - ${job}${queue}Dlq:
            Type: AWS::SQS::Queue
            Properties:
              MessageRetentionPeriod: 1209600
              SqsManagedSseEnabled: true

          ${job}${queue}DlqAlarm:
            Type: AWS::CloudWatch::Alarm
            Properties:
              AlarmName: !Sub ${AWS::StackName}-${job}-${queue}-dead-letters
              AlarmDescription: A message failed its last try. See docs/operations.md
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt [!Sub "${job}${queue}Dlq", QueueName]}]
              Statistic: Maximum
              Period: 300
              EvaluationPeriods: 1
              ComparisonOperator: GreaterThanThreshold
              Threshold: 0
              TreatMissingData: notBreaching
              AlarmActions: [!Ref Topic]

      Fn::ForEach::Handlers:
        - handler
        - [Scheduler, Worker, Finaliser]
        - ${job}${handler}Logs:
            Type: AWS::Logs::LogGroup
            Properties:
              LogGroupName: !Sub /aws/lambda/${AWS::StackName}-${job}-${handler}
              RetentionInDays: !Ref LogRetentionDays

          ${job}${handler}ErrorsAlarm:
            Type: AWS::CloudWatch::Alarm
            Properties:
              AlarmName: !Sub ${AWS::StackName}-${job}-${handler}-errors
              AlarmDescription: An invocation failed or timed out. See docs/operations.md
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{Name: FunctionName, Value: {Ref: !Sub "${job}${handler}"}}]
              Statistic: Sum
              Period: 300
              EvaluationPeriods: 1
              ComparisonOperator: GreaterThanThreshold
              Threshold: 0
              TreatMissingData: notBreaching
              AlarmActions: [!Ref Topic]

      # The timer reports the age every five minutes, so silence means that it has died too.
      ${job}StaleAlarm:
        Type: AWS::CloudWatch::Alarm
        Properties:
          AlarmName: !Sub ${AWS::StackName}-${job}-stale
          AlarmDescription: No complete run in 26 hours. See docs/operations.md
          Namespace: !Sub kevctl/${AWS::StackName}
          MetricName: SecondsSinceCompleteRun
          Dimensions: [{Name: Job, Value: !Ref job}]
          Statistic: Minimum
          Period: 900
          EvaluationPeriods: 1
          ComparisonOperator: GreaterThanThreshold
          Threshold: 93600
          TreatMissingData: !Select
            - !FindInMap [Jobs, !Ref job, IsSync]
            - [breaching, !If [SyncsFeeds, breaching, notBreaching]]
          AlarmActions: [!Ref Topic]
          OKActions: [!Ref Topic]

  PruneRefusedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-kev-prune-refused
      AlarmDescription: The last whole KEV run refused to de-list. See docs/operations.md
      Namespace: !Sub kevctl/${AWS::StackName}
      MetricName: PruneRefused
      Dimensions: [{Name: Job, Value: kev}]
      Statistic: Maximum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: ignore
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub |
        {"start": "-P14D", "widgets": [
          {"type": "metric", "width": 12, "properties": {"title": "Seconds since a complete run", "region": "${AWS::Region}", "stat": "Maximum", "period": 900,
            "annotations": {"horizontal": [{"value": 93600, "label": "26 hours"}]},
            "metrics": [["kevctl/${AWS::StackName}", "SecondsSinceCompleteRun", "Job", "kev"], ["...", "relink"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Seconds a run took", "region": "${AWS::Region}", "stat": "Maximum", "period": 86400,
            "metrics": [["kevctl/${AWS::StackName}", "ElapsedSeconds", "Job", "kev"], ["...", "relink"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Catalogue", "region": "${AWS::Region}", "stat": "Maximum", "period": 86400,
            "metrics": [["kevctl/${AWS::StackName}", "Qualified", "Job", "kev"], [".", "Added", ".", "."], [".", "Pruned", ".", "."], [".", "PruneRefused", ".", "."]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Sweep", "region": "${AWS::Region}", "stat": "Maximum", "period": 86400,
            "metrics": [["kevctl/${AWS::StackName}", "Relinked", "Job", "relink"], [".", "Recovered", ".", "."], [".", "Queued", ".", "."], [".", "BodiesUnreadable", ".", "."]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Dead letters", "region": "${AWS::Region}", "stat": "Maximum", "period": 900,
            "metrics": [["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${kevShardDlq.QueueName}"], ["...", "${kevFinaliseDlq.QueueName}"],
                        ["...", "${relinkShardDlq.QueueName}"], ["...", "${relinkFinaliseDlq.QueueName}"], ["...", "${feedsShardDlq.QueueName}"],
                        ["...", "${feedsFinaliseDlq.QueueName}"], ["...", "${FailedTriggers.QueueName}"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Function errors", "region": "${AWS::Region}", "stat": "Sum", "period": 900,
            "metrics": [["AWS/Lambda", "Errors", "FunctionName", "${kevScheduler}"], ["...", "${kevWorker}"], ["...", "${kevFinaliser}"],
                        ["...", "${relinkScheduler}"], ["...", "${relinkWorker}"], ["...", "${relinkFinaliser}"],
                        ["...", "${feedsScheduler}"], ["...", "${feedsWorker}"], ["...", "${feedsFinaliser}"], ["...", "${Api}"]]}}
        ]}

Outputs:
  Url:
    Condition: IsPublic
    Value: !GetAtt Endpoint.ApiEndpoint
  TopicArn:
    Value: !Ref Topic
  BucketName:
    Value: !If [MakesBucket, !Ref Bucket, !Ref ExistingBucket]
  FailedTriggersUrl:
    Value: !Ref FailedTriggers
  Fn::ForEach::JobOutputs:
    - job
    - [kev, relink, feeds]
    - ${job}ShardQueueUrl:
        Value: {Ref: !Sub "${job}ShardQueue"}
      ${job}FinaliseQueueUrl:
        Value: {Ref: !Sub "${job}FinaliseQueue"}
